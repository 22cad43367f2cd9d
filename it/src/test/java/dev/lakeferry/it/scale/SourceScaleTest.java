package dev.lakeferry.it.scale;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceScaleTest {
    @TempDir
    Path folder;

    @Test
    void stateHoldsAPageOfFilesHoweverManyTheTableLists() throws Exception {
        assertThat(SourceScale.planning(folder, 20, 1_000).values()).hasSize(3).allSatisfy(figures -> {
            assertThat(figures.files()).isEqualTo(20_000);
            assertThat(figures.largestStateBytes()).isBetween(100_000, 1_000_000);
        });
    }

    @Tag("slow")
    @Test
    void moreDeleteKeysThanAReaderHoldsAreAppliedInPasses() throws Exception {
        assertThat(SourceScale.rowsLeftAfterDeletes(folder, 1_600_000)).isEqualTo(160_000);
    }
}
