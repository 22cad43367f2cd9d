package dev.lakeferry.source;

import static dev.lakeferry.source.TableVersion.earliest;
import static dev.lakeferry.source.TableVersion.latest;
import static dev.lakeferry.source.TableVersion.snapshot;
import static dev.lakeferry.source.TableVersion.tag;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.LocalRead;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.AppendFiles;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Snapshot {@code i} appends the row with id {@code i}. */
class StartAndEndTest extends OnFlink {
    private final long[] ids = new long[4];
    private final long[] times = new long[4];

    @BeforeEach
    void commit() {
        for (int i = 0; i < ids.length; i++) {
            ids[i] = orders.append(i, i + 1);
            long time = orders.table().currentSnapshot().timestampMillis();
            times[i] = time;
            Job.waitUntil(() -> System.currentTimeMillis() > time + 1, () -> "the clock stands");
        }
        orders.table().manageSnapshots().createTag("one", ids[1]).commit();
    }

    @Test
    void startAtIncludesAndStartAfterExcludes() {
        assertThat(read(source().startAt(earliest()))).containsExactly(0L, 1L, 2L, 3L);
        assertThat(read(source().startAfter(earliest()))).containsExactly(1L, 2L, 3L);
        assertThat(read(source().startAt(latest()))).containsExactly(3L);
        assertThat(read(source().startAfter(latest()))).isEmpty();
        for (TableVersion one : List.of(snapshot(ids[1]), tag(" one "), time(times[1]))) {
            assertThat(read(source().startAt(one))).containsExactly(1L, 2L, 3L);
            assertThat(read(source().startAfter(one))).containsExactly(2L, 3L);
        }
        assertThat(read(source().startAt(time(times[1] + 1)))).containsExactly(2L, 3L);
        assertThat(read(source().startAt(time(0)))).hasSize(4);
    }

    @Test
    void endAloneReadsTheTableAsItWasAndWithAStartARange() {
        orders.deleteIds(0);
        for (TableVersion one : List.of(snapshot(ids[1]), tag("one"), time(times[1]), time(times[1] + 1))) {
            assertThat(read(source().endAt(one))).containsExactly(0L, 1L);
            assertThat(read(source().startAfter(earliest()).endAt(one))).containsExactly(1L);
        }
        assertThat(read(source().endAt(time(0)))).isEmpty();
        assertThat(read(source().bounded())).containsExactly(1L, 2L, 3L);
    }

    @Test
    void startInTheFutureWaitsAndThenReads() {
        Job job = start(source().startAt(time(times[3] + 1))).awaitCheckpoint();
        orders.append(4, 5);
        job.awaitRows(rows(4, 5));
    }

    @Test
    void earliestAfterExpiryIsWhatTheOldestSnapshotAdded() {
        orders.table().expireSnapshots().expireSnapshotId(ids[0]).commit();
        assertThat(read(source().startAt(earliest()))).containsExactly(1L, 2L, 3L);
        assertThat(read(source().option("end-tag", "one"))).containsExactly(1L);
        assertThatThrownBy(() -> read(source().startAt(time(times[0])))).hasMessageContaining("have expired");
    }

    @Test
    void branchIsFollowedApartFromMain() {
        orders.table().manageSnapshots().createBranch("audit", ids[1]).commit();
        Job job = start(source().branch("audit")).awaitRows(rows(0, 2));
        orders.append(4, 5);
        appendToBranch(2);
        job.awaitRows(rows(0, 3));
        assertThatThrownBy(source().branch("audti")::build).hasMessageContaining("The nearest is 'audit'");
    }

    @Test
    void startThatIsNoAncestorOrUnknownFailsTheJob() {
        orders.table().manageSnapshots().createBranch("audit", ids[1]).commit();
        long aside = appendToBranch(9);
        assertThat(start(source().startAfter(snapshot(aside))).failure())
                .contains("from snapshot %s: it is not an ancestor of snapshot %s".formatted(aside, ids[3]));
        assertThatThrownBy(() -> read(source().startAt(snapshot(42)))).hasMessageContaining("Cannot find snapshot 42");
        assertThatThrownBy(() -> read(source().endAt(tag("on")))).hasMessageContaining("The nearest is 'one'");
        assertThatThrownBy(() -> read(source().startAt(snapshot(ids[2])).endAt(tag("one"))))
                .hasMessageContaining("not an ancestor");
    }

    private long appendToBranch(long id) {
        AppendFiles append = orders.table().newAppend().toBranch("audit");
        orders.write(orders.range(id, id + 1, "new")).forEach(append::appendFile);
        append.commit();
        return orders.table().snapshot("audit").snapshotId();
    }

    private static TableVersion time(long millis) {
        return TableVersion.time(Instant.ofEpochMilli(millis));
    }

    private List<Long> read(IcebergSourceBuilder source) {
        return new LocalRead(source.settings().resolve(orders.address().address()))
                .ids().stream().sorted().toList();
    }
}
