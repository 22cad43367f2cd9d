package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.util.CompressionUtils;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SavepointTest extends SinkTestBase {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "primary-key=k bucket=3",
                "primary-key=k dynamic-bucket.target-row-num=5",
                "primary-key=p,k partition=p dynamic-bucket.max-buckets=2 changelog-producer=lookup"
            })
    void rescalingWithPendingFilesKeepsOneRowAKey(String options) throws Exception {
        PaimonTable table = create(options);
        String settings = "";
        for (int parallelism : List.of(2, 4)) {
            feed.add(String.join(" ", keys(parallelism)));
            Job job = start(table, parallelism, settings);
            settings = from(job.savepoint());
            job.cancel();
        }
        feed.add(String.join(" ", keys(1)));

        start(table, 1, settings).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrderElementsOf(keys(1));
        assertThat(feed.restarts()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"lookup", "full-compaction"})
    void anOwedChangelogIsProducedAfterARestoreWithNoNewRow(String producer) throws Exception {
        PaimonTable table = create("primary-key=p,k partition=p bucket=2 changelog-producer=" + producer);
        Job first = start(table);
        feed.add("a,1,1 b,2,1");
        first.checkpoint();
        feed.add("a,1,2 -D,b,2");
        String savepoint = first.savepoint();
        first.cancel();

        Job second = start(table, 3, from(savepoint));
        second.checkpoint();

        await(() -> Rows.changelog(table).size() >= 5);
        assertThat(Rows.changelog(table))
                .containsExactlyInAnyOrder("+I,a,1,1", "+I,b,2,1", "-U,a,1,1", "+U,a,1,2", "-D,b,2,1");
        second.cancel();
    }

    /** The archive holds a table and a savepoint with pending files, as that release wrote them. */
    @Test
    void aSavepointOfTheFirstReleaseIsRestored() throws Exception {
        Path archive = folder.resolve("frozen.zip");
        try (var frozen = getClass().getResourceAsStream("/sink-state/savepoint-0.1.0.zip")) {
            Files.copy(frozen, archive);
        }
        CompressionUtils.extractZipFileWithPermissions(archive.toString(), folder.toString());
        PaimonTable table = PaimonTable.at(tableFolder().toString());
        feed.add("a,1,1 a,2,1 a,1,2 a,3,2 a,3,3");

        start(table, 3, from(folder.resolve("savepoint").toString())).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,2", "a,2,1", "a,3,3");
    }

    @Test
    void aJobWithoutUidsCanBeEditedAndRestored() throws Exception {
        PaimonTable table = create("");
        var before = env(2, "");
        feed.stream(before).sinkTo(PaimonSink.forTable(table).build());
        feed.add("a,1");
        Job job = new Job(feed, before.executeAsync());
        String savepoint = job.savepoint();
        job.cancel();

        var after = env(2, from(savepoint));
        feed.stream(after)
                .rebalance()
                .filter(row -> true)
                .sinkTo(PaimonSink.forTable(table).build());
        new Job(feed, after.executeAsync()).finish();

        assertThat(Rows.read(table)).containsExactly("a,1");
    }

    @Test
    void aSavepointOlderThanTheTableIsRefusedUntilTheTableIsRolledBack() throws Exception {
        PaimonTable table = create("");
        Job job = start(table);
        feed.add("a,1");
        String older = job.savepoint();
        feed.add("a,2");
        job.stop(false);

        assertRefused(table, older, "it is older than the table");

        PaimonTables.load(table).rollbackTo(1);
        start(table, 2, from(older)).finish();
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2");
    }

    @Test
    void aSavepointNewerThanARolledBackTableIsRefused() throws Exception {
        PaimonTable table = create("");
        Job job = start(table);
        feed.add("a,1");
        job.checkpoint();
        feed.add("a,2");
        job.checkpoint();
        String savepoint = job.stop(false);
        PaimonTables.load(table).rollbackTo(1);

        assertRefused(table, savepoint, "it was rolled back");
    }

    @Test
    void ofTwoJobsFromOneSavepointOnlyOneCommits() throws Exception {
        PaimonTable table = create("");
        feed.add("a,1");
        String savepoint = start(table).stop(false);
        var otherFeed = new Feed(1);
        otherFeed.add("a,1 a,2");
        feed.add("a,2");
        Job first = start(table, 2, from(savepoint)).settle();
        String ofFirst = first.savepoint();
        Job second = start(otherFeed, table, 2, from(savepoint)).settle();

        first.tryCheckpoint();
        assertThat(first.failure()).contains("another job from the same savepoint has taken over");
        second.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2");
        assertRefused(table, ofFirst, "another job from the same savepoint");
        assertRefused(table, savepoint, "another job from the same savepoint");
    }

    @Test
    void stateFromAnotherTableIsRefused() throws Exception {
        feed.add("a,1");
        String savepoint = start(create("")).stop(false);
        FileUtils.deleteDirectory(tableFolder().toFile());

        assertRefused(create(""), savepoint, "its state is from another table");
    }

    @Test
    void historyTooExpiredToDecideIsRefused() throws Exception {
        PaimonTable table = create("snapshot.num-retained.min=1 snapshot.num-retained.max=1");
        feed.add("a,1");
        Job job = start(table);
        job.checkpoint();
        feed.add("a,2");
        String savepoint = job.savepoint();
        job.cancel();
        batch(PaimonSink.forTable(table), "b,1");
        batch(PaimonSink.forTable(table), "b,2");

        assertRefused(table, savepoint, "have expired");
    }

    @Test
    void aGapInTheHistoryIsNotTakenForExpiry() throws Exception {
        PaimonTable table = create("");
        batch(PaimonSink.forTable(table), "b,1");
        feed.add("a,1");
        String savepoint = start(table).stop(false);
        batch(PaimonSink.forTable(table), "b,2");
        Files.delete(tableFolder().resolve("snapshot/snapshot-2"));

        assertThat(start(table, 2, from(savepoint)).failure()).contains("snapshot 2 is missing");

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "b,1", "b,2");
    }

    @Test
    void pendingFilesThatWereCleanedAwayAreRefused() throws Exception {
        PaimonTable table = create("");
        feed.add("a,1");
        Job job = start(table);
        String savepoint = job.savepoint();
        job.cancel();
        FileUtils.deleteDirectory(tableFolder().resolve("bucket-0").toFile());

        assertRefused(table, savepoint, "removed as orphans");
    }

    private void assertRefused(PaimonTable table, String savepoint, String reason) throws Exception {
        var before = snapshots(table);

        assertThat(start(table, 2, from(savepoint)).failure()).contains("Cannot restore checkpoint", reason);

        assertThat(feed.restarts()).isZero();
        assertThat(snapshots(table)).isEqualTo(before);
    }

    private static List<String> keys(int value) {
        return IntStream.range(0, 40)
                .mapToObj(k -> "p" + k % 2 + "," + k + "," + value)
                .toList();
    }
}
