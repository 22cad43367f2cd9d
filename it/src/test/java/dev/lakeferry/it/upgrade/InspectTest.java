package dev.lakeferry.it.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.upgrade.StockJobs.Job;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** These also show that the stock jobs left the hard cases behind that the other tests count on. */
@Tag("slow")
class InspectTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void showsTheLegacySourcesQueueAndTheUsersOperators(Peer peer) throws IOException {
        assertThat(inspect(peer, "legacy-queued-heap-append"))
                .contains(
                        "Iceberg source (stock legacy)", "Paimon sink (stock)", StockJobs.ORDERS.location() + "/data/")
                .containsPattern("last snapshot id +" + StockJobs.SNAPSHOT_ID)
                .containsPattern("pending splits +[1-9]\\d* \\(0 half read\\)")
                .containsPattern("uncommitted files +[1-9]")
                .containsPattern("(?s)Other operators.*: operator state 'splits'")
                .containsPattern("(?s)Other operators.*: keyed or raw state");
    }

    @ParameterizedTest
    @EnumSource
    void showsHalfReadSplitsAndUncommittedFilesInCompressedState(Peer peer) throws IOException {
        Job job = StockJobs.copy(peer, "flip27-compressed-append", folder);
        String user =
                PaimonTables.snapshots(PaimonTables.load(job.target())).get(0).commitUser();

        assertThat(SavepointCli.run("inspect", job.savepoint()))
                .contains("Iceberg source (stock)")
                .containsPattern("last snapshot id +" + StockJobs.SNAPSHOT_ID)
                .containsPattern("pending splits +\\d+ \\([12] half read\\)")
                .containsPattern("commit user +" + user)
                .containsPattern("uncommitted files +[1-9]\\d*, with [1-9]")
                .containsPattern("Other operators\\R +\\d+ with no state");
    }

    @ParameterizedTest
    @EnumSource
    void otherSourcesAreNotTakenForIcebergs(Peer peer) throws IOException {
        assertThat(inspect(peer, "append"))
                .doesNotContain("Iceberg source")
                .contains("coordinator state, operator state 'SourceReaderState'");
    }

    @ParameterizedTest
    @EnumSource
    void severalConnectorsOfAKindGetAUidEach(Peer peer) throws IOException {
        Job job = StockJobs.copy(peer, "legacy-append-twice", folder);

        assertThat(SavepointCli.run("convert", job.savepoint(), "--out", folder.resolve("new")))
                .contains("\"iceberg-source\"", "\"iceberg-source-2\"", "\"paimon-sink\"", "\"paimon-sink-2\"")
                .doesNotContain("Operator ");
    }

    @ParameterizedTest
    @EnumSource
    void queuedSplitsThatCouldBeEitherSourcesAreRefused(Peer peer) {
        assertThatThrownBy(() -> inspect(peer, "legacy-queued-twice"))
                .hasMessageContaining("does not tell which legacy Iceberg reader belongs to which monitor");
    }

    @Test
    void showsNamesAndHowTheSavepointWasTaken() throws IOException {
        assertThat(inspect(Peer.FLINK_2_2, "legacy-append-drain"))
                .contains("Iceberg table (" + StockJobs.ORDERS.location() + ") monitor", "Global Committer : t")
                .containsPattern("taken as +Terminate Savepoint");
    }

    @Test
    void convertedSavepointShowsTheSameWork() throws IOException {
        Job job = StockJobs.copy(Peer.FLINK_1_20, "flip27-compressed-append", folder);
        SavepointCli.run("convert", job.savepoint(), "--out", folder.resolve("new"));
        List<String> work = SavepointCli.run("inspect", job.savepoint())
                .lines()
                .filter(line -> line.matches(" +(last snapshot id|pending splits|next file|uncommitted files).*"))
                .toList();

        assertThat(work).hasSize(4);
        assertThat(SavepointCli.run("inspect", folder.resolve("new")))
                .contains("Iceberg source (Lakeferry)", "Paimon sink (Lakeferry)", "taking over from")
                .contains(work);
    }

    @Test
    void takesTheLocationAsUsersTypeIt() throws IOException {
        Path savepoint = StockJobs.copy(Peer.FLINK_2_2, "append", folder.resolve("a b%20c"))
                .savepoint();
        String expected = SavepointCli.run("inspect", savepoint);

        assertThat(List.of(
                        " " + savepoint + "/ ",
                        "file:" + savepoint,
                        "file://" + savepoint + "/_metadata",
                        Path.of("").toAbsolutePath().relativize(savepoint)))
                .allSatisfy(
                        typed -> assertThat(SavepointCli.run("inspect", typed)).isEqualTo(expected));
    }

    private String inspect(Peer peer, String name) throws IOException {
        return SavepointCli.run("inspect", StockJobs.copy(peer, name, folder).savepoint());
    }
}
