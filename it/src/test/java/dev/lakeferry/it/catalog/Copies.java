package dev.lakeferry.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Names both ends of a mirror on the command line, and compares them with each format's own reader. */
public final class Copies {
    private Copies() {}

    /** The flags for {@code end}, which is {@code from} or {@code to}. */
    public static List<String> flags(String end, Object table, Map<String, String> settings) {
        List<String> flags = new ArrayList<>(List.of("--" + end, table.toString()));
        settings.forEach((key, value) -> flags.addAll(List.of("--" + end + "-conf", key + "=" + value)));
        return flags;
    }

    /** One list of the words and the lists of words. */
    public static List<String> words(Object... parts) {
        return Stream.of(parts)
                .flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(Object::toString)
                .toList();
    }

    public static List<String> rows(PaimonTable target) {
        return PaimonTables.rows(target).stream().map(Rows::text).sorted().toList();
    }

    public static void assertEqual(TestTable source, PaimonTable target) {
        assertThat(rows(target)).isNotEmpty().isEqualTo(source.rows());
    }
}
