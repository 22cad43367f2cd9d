package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.Snapshot.CommitKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest extends SinkTestBase {
    private final AtomicBoolean armed = new AtomicBoolean(true);

    @ParameterizedTest
    @ValueSource(strings = {"bucket=1", "bucket=-1"})
    void anUpdateAfterACrashBeforeTheCommitWinsWithNoExtraRestart(String buckets) throws Exception {
        PaimonTable table = create("primary-key=k " + buckets);
        PaimonTable faulty = FaultyFiles.at(tableFolder(), (snapshot, write) -> {
            if (armed.getAndSet(false)) {
                feed.add("a,1,4");
                throw new FaultyFiles.Crash();
            }
            // The update is on its way to the writer before the recovered files land.
            await(() -> feed.restarts() == 1 && feed.isDrained());
            write.run();
        });
        feed.add("a,1,1 a,1,2 a,1,3");
        Job job = start(faulty);

        job.checkpoint();
        await(() -> feed.restarts() == 1);
        job.checkpoint();

        awaitRows(table, "a,1,4");
        job.cancel();
        assertThat(feed.restarts()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "bucket=1 bucket-key=k compaction.min.file-num=2 full-compaction.delta-commits=1",
                "primary-key=k bucket=1 merge-engine=aggregation fields.v.aggregate-function=sum changelog-producer=lookup"
            })
    void aCrashBetweenAppendAndCompactWithSeveralPendingCommitsOnce(String options) throws Exception {
        PaimonTable table = create(options);
        PaimonTable faulty = FaultyFiles.at(tableFolder(), (snapshot, write) -> {
            if (snapshot.commitKind() == CommitKind.COMPACT
                    && snapshot.commitIdentifier() >= 2
                    && armed.getAndSet(false)) {
                throw new FaultyFiles.Crash();
            }
            write.run();
        });
        Job job = start(faulty);
        for (int i = 0; i < 3; i++) {
            feed.add("a,1,1");
            job.savepoint();
        }
        feed.add("a,1,1");

        job.checkpoint();
        await(() -> feed.restarts() == 1);
        job.finish();

        assertThat(PaimonTables.rows(table).stream()
                        .mapToLong(row -> (Long) row.get(2))
                        .sum())
                .isEqualTo(4);
        assertThat(feed.restarts()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10})
    void aCommitThatSucceedsButReportsFailureIsNotRepeated(int paimonRetries) throws Exception {
        PaimonTable table = create("commit.max-retries=" + paimonRetries);
        var failures = new AtomicInteger();
        Job job = start(FaultyFiles.at(tableFolder(), (snapshot, write) -> {
            write.run();
            failures.incrementAndGet();
            throw new IOException("The reply was lost.");
        }));
        feed.add("a,1 a,2");
        job.checkpoint();
        feed.add("a,3");
        job.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "a,3");
        assertThat(failures).hasValue(2);
        assertThat(feed.restarts()).isZero();
    }

    @Test
    void aBatchCommitterThatCrashesAfterItsCommitDoesNotRepeatIt() throws Exception {
        PaimonTable table = create("");
        PaimonTable faulty = FaultyFiles.at(tableFolder(), (snapshot, write) -> {
            write.run();
            if (armed.getAndSet(false)) {
                throw new FaultyFiles.Crash();
            }
        });

        batch(PaimonSink.forTable(faulty), "a,1 a,2");

        assertThat(armed).isFalse();
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2");
    }

    @Test
    void anAbortedCheckpointsFilesAreCommittedInOrderWithTheNext() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 changelog-producer=lookup");
        Job job = start(table);
        feed.add("a,1,1 a,2,1");
        feed.abortNextCheckpoint(() -> await(() -> Files.exists(tableFolder().resolve("bucket-0"))));
        assertThat(job.tryCheckpoint()).isFalse();
        assertThat(snapshots(table)).isEmpty();

        feed.add("a,1,2 -D,a,2");
        job.checkpoint();

        awaitRows(table, "a,1,2");
        job.finish();
        assertThat(Rows.changelog(table)).containsExactly("+I,a,1,1", "+I,a,2,1", "-U,a,1,1", "+U,a,1,2", "-D,a,2,1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void aSeparateCompactorAndTheSinkConverge(String writeOnly) throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 full-compaction.delta-commits=3 write-only=" + writeOnly);
        Job job = start(table);
        feed.add("a,1,1 a,2,1");
        job.checkpoint();
        feed.add("a,1,2");
        job.checkpoint();
        awaitRows(table, "a,1,2", "a,2,1");

        Neighbour.compact(PaimonTables.load(table));
        feed.add("-D,a,2 a,3,3");
        job.checkpoint();
        awaitRows(table, "a,1,2", "a,3,3");
        feed.add("a,1,4");
        job.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,4", "a,3,3");
        assertThat(feed.restarts()).isZero();
        assertThat(snapshots(table).stream()
                        .anyMatch(snapshot -> snapshot.commitKind() == CommitKind.COMPACT
                                && !snapshot.commitUser().equals(Neighbour.USER)))
                .isEqualTo(writeOnly.equals("false"));
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "primary-key=p,k partition=p bucket=2 num-sorted-run.compaction-trigger=2",
                "primary-key=p,k partition=p dynamic-bucket.target-row-num=4 deletion-vectors.enabled=true",
                "partition=p compaction.min.file-num=2"
            })
    void randomCrashesAroundCommitsLeaveTheTableExact(String options) throws Exception {
        PaimonTable table = create(options);
        var faults = new Random(options.hashCode());
        Job job = start(
                FaultyFiles.at(tableFolder(), (snapshot, write) -> {
                    int fault = faults.nextInt(8);
                    if (fault != 0) {
                        write.run();
                    }
                    if (fault <= 1) {
                        throw new FaultyFiles.Crash();
                    }
                }),
                3,
                "restart-strategy.fixed-delay.attempts=100");
        var random = new Random(7);
        boolean keyed = options.contains("primary-key");
        Map<Object, String> expected = new HashMap<>();
        for (int round = 0; round < 12; round++) {
            for (int i = 0; i < 20; i++) {
                String key = "p" + random.nextInt(2) + "," + random.nextInt(20);
                String row = key + "," + random.nextInt(1000);
                if (keyed && random.nextInt(4) == 0) {
                    expected.remove(key);
                    feed.add("-D," + key);
                } else {
                    expected.put(keyed ? key : expected.size(), row);
                    feed.add(row);
                }
            }
            job.checkpoint();
        }
        job.finish();

        assertThat(feed.restarts()).isPositive();
        assertThat(Rows.read(table)).containsExactlyInAnyOrderElementsOf(expected.values());
    }
}
