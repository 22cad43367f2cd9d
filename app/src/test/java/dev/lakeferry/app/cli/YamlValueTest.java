package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class YamlValueTest {
    @TempDir
    Path folder;

    @Test
    void aFilePastALimitIsToldWhichAndWhatToDo() throws IOException {
        assertThat(read("a: &x {b: c}\nd: [" + "*x, ".repeat(50) + "]").entries())
                .containsOnlyKeys("a", "d");
        assertThatThrownBy(() -> read("a: &x {b: c}\nd: [" + "*x, ".repeat(51) + "]"))
                .hasMessageContainingAll("50 aliases", "'defaults'");
        assertThatThrownBy(() -> read(("- " + "x".repeat(1_022) + "\n").repeat(3_100)))
                .hasMessageContaining("3,145,728 characters");
        assertThatThrownBy(() -> read("- ".repeat(100_000))).hasMessageContaining("nests too deeply");
    }

    private YamlValue read(String text) throws IOException {
        return YamlValue.read(Files.writeString(folder.resolve("ferry.yaml"), text));
    }
}
