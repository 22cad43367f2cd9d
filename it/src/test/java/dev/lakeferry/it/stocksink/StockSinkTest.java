package dev.lakeferry.it.stocksink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.common.Names;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTables;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class StockSinkTest {
    @TempDir
    static Path root;

    @BeforeAll
    static void writeWithBothSinks() {
        job(Stream.of(Peer.FLINK_2_2.classpath()))
                .arguments(root, "both")
                .arguments((Object[]) TableKind.values())
                .run();
    }

    @ParameterizedTest
    @EnumSource
    void bothSinksGiveTheSameRowsAndChangelog(TableKind kind) {
        assertThat(PaimonTables.rows(kind.folder(root, "ours")))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(PaimonTables.rows(kind.folder(root, "stock")));
        Map<Object, List<List<Object>>> changes = changesByKey(kind.folder(root, "ours"));
        assertThat(changes).isEqualTo(changesByKey(kind.folder(root, "stock")));
        assertThat(!changes.isEmpty()).isEqualTo(kind.hasChangelog());
    }

    @Test
    void ourSinkGivesTheSameRowsOnFlink120ThroughAFailure(@TempDir Path older) {
        var kinds = List.of(TableKind.APPEND, TableKind.AGGREGATION, TableKind.LOOKUP_CHANGELOG);
        Stream<String> flink =
                jars(Peer.FLINK_1_20.classpath()).filter(jar -> !jar.matches(".*(paimon|iceberg)-[^/]*"));
        Stream<String> paimon =
                jars(System.getProperty("java.class.path")).filter(jar -> jar.contains("paimon-bundle"));

        job(Stream.concat(flink, paimon))
                .arguments(older, "crash")
                .arguments(kinds.toArray())
                .run();

        assertThat(kinds)
                .allSatisfy(kind -> assertThat(PaimonTables.rows(kind.folder(older, "ours")))
                        .containsExactlyInAnyOrderElementsOf(PaimonTables.rows(kind.folder(root, "stock"))));
    }

    private static PeerRun job(Stream<String> libraries) {
        Stream<String> ours = Stream.of(SinksJob.class, PaimonSink.class, PaimonTables.class, Names.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .map(location -> Path.of(URI.create(location.toString())).toString());
        return new PeerRun(
                Stream.concat(libraries, ours).collect(Collectors.joining(File.pathSeparator)),
                SinksJob.class.getName());
    }

    private static Stream<String> jars(String classpath) {
        return Stream.of(classpath.split(File.pathSeparator));
    }

    /** Each key's changes in order. Keys in different buckets have no order between them. */
    private static Map<Object, List<List<Object>>> changesByKey(Path table) {
        return PaimonTables.changelog(PaimonTables.load(table)).stream()
                .collect(Collectors.groupingBy(change -> change.get(2)));
    }
}
