package dev.lakeferry.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocationsTest {
    @ParameterizedTest
    @CsvSource({
        "' /lake/./t// ', /lake/t",
        "s3://bucket/a%20b/, s3://bucket/a%20b",
        "file:///lake/a%20b+c/, file:/lake/a b+c",
        "file:/lake/100%/, file:/lake/100%",
        "file:///, file:///"
    })
    void typedLocationGetsItsCleanForm(String typed, String clean) {
        assertThat(Locations.normalize(typed)).isEqualTo(clean);
    }

    @Test
    void folderWithAnEscapeInItsNameIsTakenAsTyped(@TempDir Path folder) throws IOException {
        String typed = "file:" + Files.createDirectory(folder.resolve("a%20b"));
        assertThat(Locations.normalize(typed)).isEqualTo(typed);
    }
}
