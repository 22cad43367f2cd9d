package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.engine.TableSupport;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.description.HtmlFormatter;
import org.apache.flink.util.TimeUtils;
import org.apache.paimon.CoreOptions;
import org.junit.jupiter.api.Test;

class SinkDocsTest {

    @Test
    void theDocsListExactlyTheOptionsThatAreRefusedOrPassedOver() throws Exception {
        String page = Files.readString(Path.of(System.getProperty("lakeferry.root"), "docs", "sink.md"));
        assertThat(keys(page, "| Option | Why it is refused |", "To write such a table"))
                .containsExactlyInAnyOrderElementsOf(TableSupport.refusedKeys());
        assertThat(keys(page, "| Options that do not apply |", "### Refused"))
                .containsExactlyInAnyOrderElementsOf(StockOptions.PASSED_OVER);
    }

    /** The keys in the first column of a table. */
    private static Stream<String> keys(String page, String from, String to) {
        return page.substring(page.indexOf(from), page.indexOf(to))
                .lines()
                .filter(line -> line.startsWith("| `"))
                .flatMap(line -> Pattern.compile("`([a-z]+[.-][a-z.-]+)`")
                        .matcher(line.substring(0, line.indexOf(" |")))
                        .results()
                        .map(key -> key.group(1)));
    }

    @Test
    void theDocsListExactlyTheTypedOptions() throws Exception {
        String page = Files.readString(Path.of(System.getProperty("lakeferry.root"), "docs", "sink.md"));
        var listed = page.substring(page.indexOf("| Constant | Key |"))
                .lines()
                .skip(2)
                .takeWhile(line -> line.startsWith("|"));
        List<String> declared = new ArrayList<>();
        for (Field field : PaimonSinkOptions.class.getFields()) {
            var option = (ConfigOption<?>) field.get(null);
            var type = (Class<?>) ((ParameterizedType) field.getGenericType()).getActualTypeArguments()[0];
            declared.add("| `%s` | `%s` | %s | %s | %s |"
                    .formatted(
                            field.getName(),
                            option.key(),
                            type.getSimpleName(),
                            option.hasDefaultValue() ? "`" + text(option.defaultValue()) + "`" : "none",
                            new HtmlFormatter().format(option.description())));
        }

        assertThat(listed).isNotEmpty().containsExactlyInAnyOrderElementsOf(declared);
    }

    @Test
    void theTypedOptionsAreKnownAndHavePaimonsDefaults() throws Exception {
        for (Field field : PaimonSinkOptions.class.getFields()) {
            var option = (ConfigOption<?>) field.get(null);
            TableSupport.checkKnown(List.of(option.key()));
            for (var paimon : CoreOptions.getOptions()) {
                if (paimon.key().equals(option.key())) {
                    assertThat(text(option.defaultValue()))
                            .as(option.key())
                            .isEqualToIgnoringCase(text(paimon.defaultValue()));
                }
            }
        }
    }

    private static String text(Object value) {
        return value instanceof Duration duration ? TimeUtils.formatWithHighestUnit(duration) : String.valueOf(value);
    }
}
