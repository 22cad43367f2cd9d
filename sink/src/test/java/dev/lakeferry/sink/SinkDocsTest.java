package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.engine.TableSupport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class SinkDocsTest {

    @Test
    void theDocsListExactlyTheRefusedOptions() throws Exception {
        String page = Files.readString(Path.of(System.getProperty("lakeferry.root"), "docs", "sink.md"));
        String table = page.substring(page.indexOf("| Options | Ask for |"), page.indexOf("To write such a table"));

        var listed = Pattern.compile("`([a-z]+[.-][a-z.-]+)`")
                .matcher(table)
                .results()
                .map(key -> key.group(1));

        assertThat(listed).containsExactlyInAnyOrderElementsOf(TableSupport.refusedKeys());
    }
}
