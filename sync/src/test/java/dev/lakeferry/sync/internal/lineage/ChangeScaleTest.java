package dev.lakeferry.sync.internal.lineage;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangeScaleTest {
    @Test
    void aOneFileChangeIsOneFileHoweverManyTheTableLists(@TempDir Path folder) throws Exception {
        assertThat(ChangeScale.measure(folder, 3, 500))
                .returns(1, ChangeScale.Figures::filesWritten)
                .returns(1, ChangeScale.Figures::filesDropped);
    }
}
