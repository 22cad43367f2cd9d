package dev.lakeferry.it.upgrade;

import static dev.lakeferry.it.upgrade.StockJobs.ORDERS;
import static dev.lakeferry.it.upgrade.StockJobs.SNAPSHOT_ID;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.upgrade.StockJobs.Job;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.paimon.Snapshot;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class SyncTakeOverTest {
    private record Outcome(int exitCode, String output) {}

    @TempDir
    Path folder;

    private Job job;
    private String source = ORDERS.location();

    static Stream<Arguments> jobs() {
        return StockJobs.onEachPeer(
                "legacy-queued-keyed",
                "legacy-append-drain",
                "legacy-keyed-vectors",
                "flip27-compressed-append",
                "flip27-keyed-stop",
                "flip27-dynamic-drain");
    }

    @ParameterizedTest
    @MethodSource("jobs")
    void goesOnWithNoReloadAndNoRowLostOrRepeated(Peer peer, String name) throws IOException {
        job = StockJobs.copy(peer, name, folder);

        assertSucceeds(takeOver());

        StockJobs.assertRows(job.target(), ORDERS.rows());
        assertThat(snapshots()).noneMatch(snapshot -> snapshot.commitKind() == Snapshot.CommitKind.OVERWRITE);
        long atSavepoint = snapshots().stream()
                .filter(snapshot -> snapshot.properties() != null
                        && snapshot.properties().containsValue(Long.toString(SNAPSHOT_ID)))
                .mapToLong(Snapshot::id)
                .max()
                .orElseThrow();
        var then = PaimonTables.load(job.target()).copy(Map.of("scan.snapshot-id", Long.toString(atSavepoint)));
        StockJobs.assertRows(PaimonTables.rows(then), ORDERS.rows(SNAPSHOT_ID));
    }

    @Test
    void runningItAgainChangesNothingAndPlainCommandsGoOn() throws IOException {
        job = StockJobs.copy(Peer.FLINK_1_20, "flip27-compressed-append", folder);
        assertSucceeds(takeOver());
        List<Snapshot> first = snapshots();

        assertSucceeds(takeOver());
        assertSucceeds(lakeferry("sync", "--once"));
        assertSucceeds(lakeferry("verify"));

        assertThat(snapshots()).isEqualTo(first);
    }

    @Test
    void runThatFailedBetweenItsTwoCommitsIsFinishedByTheNext() throws IOException {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-compressed-append", folder);
        int before = PaimonTables.rows(job.target()).size();
        // The pin is written just ahead of the second commit.
        Path obstacle = Files.createFile(job.target().resolve("consumer"));

        assertThat(takeOver("-D", "restart-strategy.type=none").exitCode()).isEqualTo(1);
        assertThat(PaimonTables.rows(job.target()).size())
                .isStrictlyBetween(before, ORDERS.rows(SNAPSHOT_ID).size());
        Files.delete(obstacle);
        assertSucceeds(takeOver());

        StockJobs.assertRows(job.target(), ORDERS.rows());
    }

    @Test
    void filteredCopyGoesOnWithTheSameFilter() throws IOException {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-filtered-append", folder);
        assertRefused("its source had a row filter. Give the same one with --where");

        assertSucceeds(takeOver("--where", "id not in (2, 3, 5, 8, 13)"));

        StockJobs.assertRows(
                job.target(),
                ORDERS.rows().stream()
                        .filter(row -> !UpgradedJob.FILTERED_OUT.contains((Long) row.get(0)))
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "FLINK_1_20, legacy-queued-heap-append, so the job did more than copy",
        "FLINK_2_2, flip27-rocksdb-native-uids-append, so the job did more than copy",
        "FLINK_1_20, flip27-append-overrun, the stock job has committed to",
        "FLINK_2_2, flip27-append-overrun, the stock job has committed to",
        "FLINK_2_2, append, it has 0 such sources and 1 such sink",
        "FLINK_2_2, legacy-append-twice, it has 2 such sources and 2 such sinks"
    })
    void jobThatCannotBeTakenOverIsRefused(Peer peer, String name, String reason) throws IOException {
        job = StockJobs.copy(peer, name, folder);

        assertRefused(reason);
    }

    @Test
    void anotherSourceIsRefused() throws IOException {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-compressed-append", folder);
        source = TestTable.orders(folder.resolve("other")).location();

        assertRefused("the savepoint is of another table");
    }

    @Test
    void anotherTargetIsRefused() throws IOException {
        Path savepoint = StockJobs.copy(Peer.FLINK_2_2, "flip27-compressed-append", folder)
                .savepoint();

        job = new Job(
                savepoint,
                StockJobs.copy(Peer.FLINK_2_2, "append", folder.resolve("written"))
                        .target());
        assertRefused("not by the savepoint's");
        job = new Job(
                savepoint,
                StockJobs.copy(Peer.FLINK_2_2, "legacy-queued-keyed", folder.resolve("empty"))
                        .target());
        assertRefused("belong to another table");
        FileUtils.deleteDirectory(job.target().toFile());
        assertThat(takeOver().output()).contains("there is no table");
        assertThat(job.target()).doesNotExist();
    }

    @Test
    void unfitFlagsAreRefusedBeforeThePendingFilesAreCommitted() throws IOException {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-compressed-append", folder);

        assertRefused("Paimon cannot change a key", "--key", "id");
        assertThat(takeOver("--resync").exitCode()).isEqualTo(2);
    }

    @Test
    void savepointCommandsArePartOfTheCommandLine() throws IOException {
        job = StockJobs.copy(Peer.FLINK_2_2, "append", folder);

        assertThat(run(Stream.of("savepoint", "inspect", job.savepoint())).output())
                .contains("Paimon sink (stock)");
        assertThat(run(Stream.of("savepoint", "inspect", folder)))
                .isEqualTo(new Outcome(
                        1,
                        "Cannot read savepoint %s. It has no file _metadata. Give the folder of a whole savepoint.%n"
                                .formatted(folder)));
        assertThat(run(Stream.of("savepoint", "convert", job.savepoint())).exitCode())
                .isEqualTo(2);
        assertThat(run(Stream.of("savepoint")).exitCode()).isEqualTo(2);
    }

    private void assertRefused(String reason, String... flags) {
        List<Snapshot> before = snapshots();
        Outcome outcome = takeOver(flags);
        assertThat(outcome.output()).contains(reason).hasLineCount(1);
        assertThat(outcome.exitCode()).isEqualTo(1);
        assertThat(snapshots()).isEqualTo(before);
    }

    private static void assertSucceeds(Outcome outcome) {
        assertThat(outcome.exitCode()).as(outcome.output()).isZero();
    }

    private List<Snapshot> snapshots() {
        return PaimonTables.snapshots(PaimonTables.load(job.target()));
    }

    private Outcome takeOver(String... flags) {
        return lakeferry(Stream.concat(
                        Stream.of("sync", "--once", "--parallelism", 3, "--take-over", job.savepoint()),
                        Arrays.stream(flags))
                .toArray());
    }

    private Outcome lakeferry(Object... arguments) {
        return run(Stream.concat(Arrays.stream(arguments), Stream.of("--from", source, "--to", job.target())));
    }

    private static Outcome run(Stream<?> arguments) {
        var output = new StringWriter();
        int exitCode = Lakeferry.commandLine(true)
                .setOut(new PrintWriter(output))
                .setErr(new PrintWriter(output))
                .execute(arguments.map(Object::toString).toArray(String[]::new));
        return new Outcome(exitCode, output.toString());
    }
}
