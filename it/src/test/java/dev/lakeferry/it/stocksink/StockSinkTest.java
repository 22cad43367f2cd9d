package dev.lakeferry.it.stocksink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Names;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.PostponedRows;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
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
    void bothSinksGiveTheSameRowsChangelogAndEffects(TableKind kind) throws Exception {
        assertThat(rows(kind, root, "ours"))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(rows(kind, root, "stock"));

        Outcome ours = Outcome.stored(kind, root, "ours");
        Outcome stock = Outcome.stored(kind, root, "stock");
        assertThat(ours.changes()).isEqualTo(stock.changes());
        assertThat(!ours.changes().isEmpty()).isEqualTo(kind.hasChangelog());
        assertThat(ours.effects()).isEqualTo(stock.effects());
    }

    @Test
    void anOlderPaimonIsRefusedWhenTheJobIsBuilt(@TempDir Path older) {
        assertThatThrownBy(() -> job(Stream.of(Peer.FLINK_1_20.classpath()))
                        .arguments(older, "crash", TableKind.APPEND)
                        .run())
                .hasMessageContainingAll(
                        "Cannot run on the Paimon on the classpath", "paimon-flink-1.20-1.3.1.jar", "Use Paimon 2.1.0")
                .hasMessageNotContaining("NoClassDefFoundError");
    }

    @Test
    void ourSinkGivesTheSameRowsOnFlink120ThroughAFailure(@TempDir Path older) {
        var kinds = List.of(
                TableKind.APPEND,
                TableKind.AGGREGATION,
                TableKind.LOOKUP_CHANGELOG,
                TableKind.CROSS_PARTITION,
                TableKind.POSTPONED,
                TableKind.PRECOMMIT_COMPACT,
                TableKind.LOCAL_MERGE,
                TableKind.SAVEPOINT_TAG,
                TableKind.CLUSTERED);
        Stream<String> flink =
                jars(Peer.FLINK_1_20.classpath()).filter(jar -> !jar.matches(".*(paimon|iceberg)-[^/]*"));
        Stream<String> paimon =
                jars(System.getProperty("java.class.path")).filter(jar -> jar.contains("paimon-bundle"));

        job(Stream.concat(flink, paimon))
                .arguments(older, "crash")
                .arguments(kinds.toArray())
                .run();

        assertThat(kinds)
                .allSatisfy(kind -> assertThat(rows(kind, older, "ours"))
                        .containsExactlyInAnyOrderElementsOf(rows(kind, root, "stock")));
    }

    private static PeerRun job(Stream<String> libraries) {
        Stream<String> ours = Stream.of(SinksJob.class, PaimonSink.class, PaimonTables.class, Names.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .map(location -> Path.of(URI.create(location.toString())).toString());
        // The service file of ListingCatalog.
        Stream<String> resources =
                Stream.of(Peer.ROOT.resolve("sink/src/test/resources").toString());
        return new PeerRun(
                Stream.of(libraries, ours, resources)
                        .flatMap(entries -> entries)
                        .collect(Collectors.joining(File.pathSeparator)),
                SinksJob.class.getName());
    }

    private static Stream<String> jars(String classpath) {
        return Stream.of(classpath.split(File.pathSeparator));
    }

    private static List<List<Object>> rows(TableKind kind, Path root, String sink) {
        if (kind == TableKind.POSTPONED) {
            PostponedRows.compact(PaimonTables.load(kind.folder(root, sink)));
        }
        return PaimonTables.rows(kind.folder(root, sink));
    }
}
