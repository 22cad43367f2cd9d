package dev.lakeferry.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class StateReaderTest {
    @Test
    void longTextIsReadBackAndItsTruncationIsNoticed() throws IOException {
        String text = "größe".repeat(20_000);
        var out = new StateWriter();
        out.writeText(text);
        byte[] bytes = out.getCopyOfBuffer();

        assertThat(new StateReader(bytes).readText()).isEqualTo(text);
        assertThatThrownBy(new StateReader(Arrays.copyOf(bytes, 100))::readText)
                .hasMessageContaining("Cannot restore damaged state");
    }
}
