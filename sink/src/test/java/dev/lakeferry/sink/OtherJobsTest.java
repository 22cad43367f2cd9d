package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.DynamicBucketAssigner;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.commit.GlobalCommitter;
import dev.lakeferry.sink.internal.commit.TrackedWriters;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.CommittableWire;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.function.RunnableWithException;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.manifest.SimpleFileEntry;
import org.apache.paimon.metrics.MetricGroupImpl;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The sink's writers and committer beside another job, with no Flink, so that each step falls where the test says. */
class OtherJobsTest {
    private static final String VECTORS = "primary-key=k bucket=1 deletion-vectors.enabled=true";
    private static final String LOOKUP = "primary-key=k bucket=1 changelog-producer=lookup";
    private static final String DYNAMIC = "primary-key=k bucket=-1";
    private static final Committable.Origin ORIGIN = new Committable.Origin("", "job", "sink");

    /** Enough that a few more rows do not make Paimon rewrite them. */
    private static final String LOAD =
            IntStream.range(0, 3000).mapToObj(k -> "a," + k + "," + k * 7919L).collect(Collectors.joining(" "));

    @TempDir
    Path folder;

    private final Map<String, String> expected = new TreeMap<>();
    private final Deque<Committable> pending = new ArrayDeque<>();
    private final AtomicReference<RunnableWithException> beforeCompaction = new AtomicReference<>();
    private final List<WriteResult> carried = new ArrayList<>();
    private PaimonTable target;
    private FileStoreTable table;
    private TrackedWriters writers;
    private GlobalCommitter committer;
    private long checkpoint;

    @AfterEach
    void close() {
        writers.close();
        committer.close();
    }

    @ParameterizedTest
    @CsvSource({
        "compact, before the rows", "compact, before the flush", "compact, before the commit",
                "compact, inside the commit",
        "overwrite, before the rows", "overwrite, before the flush", "overwrite, before the commit",
                "overwrite, inside the commit",
        "roll back, before the rows", "roll back, before the flush", "roll back, before the commit"
    })
    void vectorsNeverRestOnFilesThatAnotherJobReplaced(String change, String when) throws Exception {
        start(VECTORS);
        write(LOAD);
        checkpoint();
        long loaded = table.snapshotManager().latestSnapshotId();
        write("-D,a,3 a,4,40");
        checkpoint();
        RunnableWithException other =
                switch (change) {
                    case "compact" -> Neighbour.planCompaction(table);
                    case "overwrite" -> () -> Neighbour.overwrite(table, 0, "a,1,0 a,2,0 a,3,0 a,9,0");
                    default -> () -> Neighbour.rollBackAsLatest(table, loaded);
                };
        // Such an overwrite takes the commit's new rows with it.
        boolean rowsStay = !(change + when).equals("overwriteinside the commit");
        if (!change.equals("compact")) {
            expected.clear();
            expect(change.equals("overwrite") ? "a,1,0 a,2,0 a,3,0 a,9,0" : LOAD);
        }

        runIf(when.equals("before the rows"), other);
        write("a,1,11 -D,a,2 a,3,33");
        runIf(when.equals("before the flush"), other);
        flush();
        runIf(when.equals("before the commit"), other);
        beforeCompaction.set(when.equals("inside the commit") ? other : null);
        commit();
        assertNoVectorForADeadFile();
        checkpoint();

        if (!rowsStay) {
            expect("a,1,0 a,2,0 a,3,0");
        }
        assertThat(beforeCompaction.get()).isNull();
        assertRows();
        write("a,1,12 -D,a,3");
        checkpoint();
        assertRows();
    }

    @Test
    void aCompactionThatIsLeftOutAtTheEndOfInputIsDoneAgain() throws Exception {
        start(VECTORS);
        write(LOAD);
        checkpoint();
        write("a,1,11 -D,a,2");
        hand(writers.prepareLastCommit(), true);
        Neighbour.compact(table);
        commit();

        assertRows();
    }

    @Test
    void aRollbackOfAnotherJobsCompactionIsNoticedThoughItsIdIsUsedAgain() throws Exception {
        start(VECTORS + " lookup-wait=false");
        write(LOAD);
        hand(writers.prepareLastCommit(), false);
        commit();
        long loaded = table.snapshotManager().latestSnapshotId();
        writers.close();
        writers = new TrackedWriters(
                table, "sink", WriteMode.MERGE, Placement.of(table.schema()), new String[] {folder.toString()});
        Neighbour.compact(table);
        write("a,1,11");
        table.rollbackTo(loaded);
        Neighbour.compact(table);
        hand(writers.prepareLastCommit(), false);
        commit();

        assertRows();
    }

    @Test
    void aRollbackOfTheJobsOwnCommitStopsItThoughItsIdIsUsedAgain() throws Exception {
        start("primary-key=k bucket=1");
        write("a,1,1");
        checkpoint();
        write("a,2,2");
        checkpoint();
        table.rollbackTo(1);
        Neighbour.write(table, 0, "a,3,3");
        write("a,4,4");

        assertThatThrownBy(this::checkpoint).isInstanceOf(Refusal.class).hasMessageContaining("rolled back past");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "write-only=true"})
    void aRowAfterAnOverwriteWinsOverIt(String options) throws Exception {
        start("primary-key=k bucket=1 " + options);
        write("a,1,1");
        checkpoint();
        Neighbour.overwrite(table, 0, LOAD);
        expect(LOAD);
        write("a,2000,1 -D,a,2001");
        checkpoint();

        assertRows();
    }

    @Test
    void twoCompactionsOfABucketInOneCommitBothLand() throws Exception {
        start(VECTORS);
        write(LOAD);
        abortCheckpoint();
        write("a,1,1");
        abortCheckpoint();
        write("-D,a,2");
        checkpoint();

        assertRows();
    }

    @Test
    void aJobOnAnotherPartitionCostsNoCompaction() throws Exception {
        start("primary-key=p,k partition=p bucket=1 deletion-vectors.enabled=true");
        for (int round = 0; round < 3; round++) {
            write("a,1," + round);
            flush();
            Neighbour.write(table, 0, "b,1," + round);
            expect("b,1," + round);
            commit();
            assertRows();
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                VECTORS,
                LOOKUP,
                VECTORS + " lookup-wait=false",
                LOOKUP + " lookup-wait=false",
                DYNAMIC + " deletion-vectors.enabled=true",
                "primary-key=k bucket=1 changelog-producer=full-compaction full-compaction.delta-commits=2",
                "primary-key=k bucket=1 num-sorted-run.compaction-trigger=2"
            })
    void compactionsAtRandomMomentsLoseNoRowAndNoChange(String options) throws Exception {
        start(options);
        var random = new Random(options.hashCode());
        write(LOAD);
        for (int step = 0; step < Integer.getInteger("steps", 60); step++) {
            int k = random.nextInt(8);
            switch (random.nextInt(8)) {
                case 0 -> Neighbour.compact(table);
                case 1 -> flush();
                case 2 -> abortCheckpoint();
                case 3, 4 -> runIf(!pending.isEmpty(), this::commit);
                default -> write(random.nextInt(4) == 0 ? "-D,a," + k : "a," + k + "," + step);
            }
        }
        hand(writers.prepareLastCommit(), true);
        while (!pending.isEmpty()) {
            commit();
        }

        assertRows();
        assertNoVectorForADeadFile();
        if (options.contains("changelog-producer")) {
            Set<String> replayed = new HashSet<>();
            for (String change : Rows.changelog(target)) {
                String row = change.substring("+I,".length());
                assertThat(change.startsWith("+") ? replayed.add(row) : replayed.remove(row))
                        .as(change)
                        .isTrue();
            }
            assertThat(replayed).isEqualTo(Set.copyOf(expected.values()));
        }
    }

    @Test
    void anAssignerForgetsKeysThatAnotherJobMovedOrAsksForARestart() throws Exception {
        start(DYNAMIC);
        var buckets = new DynamicBucketAssigner(table, "sink", WriteMode.MERGE, 0, 1);
        var router = new RowRouter(Rows.TYPE_INFO.toRowType(), table.schema());
        var row = Rows.parse("a,1").get(0);
        assertThat(buckets.assign(router.route(row)).bucket).isZero();
        write("a,1,1");
        buckets.prepareCommit(1);
        checkpoint();

        Neighbour.overwrite(table, 3, "a,1,2");
        buckets.catchUp();
        assertThat(buckets.assign(router.route(row)).bucket).isEqualTo(3);

        Neighbour.compact(table);
        buckets.catchUp();
        Neighbour.overwrite(table, 4, "a,1,2");
        assertThatThrownBy(buckets::catchUp).isInstanceOf(IOException.class).hasMessageContaining("A restart assigns");
    }

    @Test
    void rowsWhoseDynamicBucketsAreOutdatedAreRefusedUntilTheTableIsRolledBack() throws Exception {
        start(DYNAMIC);
        write("a,1,1");
        checkpoint();
        write("a,1,2");
        flush();
        Committable rows = pending.getFirst();
        Neighbour.overwrite(table, 3, "a,1,9");
        var restore = new CommitRecovery(table, "", "restored", checkpoint);

        assertThatThrownBy(this::commit)
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("to t: snapshot 2 of another");
        assertThatThrownBy(() -> restore.recover(rows)).hasMessageContaining("Roll the table back to before that");
        table.rollbackTo(1);
        restore.recover(rows);

        assertRows();
    }

    @ParameterizedTest
    @ValueSource(strings = {"compact manifests", "replace manifests", "roll back"})
    void propertiesThatPaimonCopiedAreNotTakenForAnotherRun(String upkeep) throws Exception {
        start("primary-key=k bucket=1");
        write("a,1,1");
        checkpoint();
        write("a,2,2");
        checkpoint();
        switch (upkeep) {
            case "compact manifests" -> Neighbour.compactManifests(table);
            case "replace manifests" -> Neighbour.replaceManifestList(table);
            default -> Neighbour.rollBackAsLatest(table, 2);
        }
        Snapshot copy = table.snapshotManager().latestSnapshot();
        assertThat(copy.commitUser()).isEqualTo(Neighbour.USER);
        assertThat(copy.properties()).isNotEmpty();
        assertThat(Commits.ownProperties(copy)).isEmpty();

        write("a,3,3");
        checkpoint();
        assertRows();

        Neighbour.compactManifests(table);
        write("a,4,4");
        flush();
        new CommitRecovery(table, "", "restored", checkpoint).recover(pending.remove());
        assertRows();
    }

    private void start(String options) {
        target = Rows.create(folder.resolve("t"), options);
        table = PaimonTables.load(target);
        FileStoreTable watched = PaimonTables.load(FaultyFiles.at(folder.resolve("t"), (snapshot, write) -> {
            if (snapshot.commitKind() == Snapshot.CommitKind.COMPACT && beforeCompaction.get() != null) {
                try {
                    beforeCompaction.getAndSet(null).run();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }
            write.run();
        }));
        writers = new TrackedWriters(
                table, "sink", WriteMode.MERGE, Placement.of(table.schema()), new String[] {folder.toString()});
        committer = new GlobalCommitter(
                TableAccess.folder(watched.location().toString(), Map.of()),
                watched,
                "sink",
                0,
                null,
                MetricGroupImpl::new);
    }

    private void write(String rows) throws Exception {
        for (InternalRow row : Neighbour.rows(rows)) {
            writers.write(row, 0);
        }
        expect(rows);
    }

    private void expect(String rows) {
        for (String row : rows.split(" ", -1)) {
            if (row.startsWith("-D,")) {
                expected.remove(row.substring("-D,".length()));
            } else {
                expected.put(row.substring(0, row.lastIndexOf(',')), row);
            }
        }
    }

    private void checkpoint() throws Exception {
        flush();
        commit();
    }

    private void flush() throws Exception {
        hand(writers.prepareCommit(checkpoint + 1), false);
    }

    /** The writers have flushed, and their files go with the next checkpoint's. */
    private void abortCheckpoint() throws Exception {
        carried.addAll(writers.prepareCommit(++checkpoint));
    }

    private void hand(List<WriteResult> flushed, boolean last) {
        List<WriteResult> written =
                Stream.concat(carried.stream(), flushed.stream()).toList();
        carried.clear();
        long base = written.stream().mapToLong(WriteResult::snapshot).min().orElse(0);

        pending.add(new Committable(ORIGIN, ++checkpoint, last, Committable.NONE, base, null, written));
    }

    private void commit() throws Exception {
        var wire = new CommittableWire();
        committer.commit(wire.deserialize(wire.getVersion(), wire.serialize(pending.remove())));
    }

    private static void runIf(boolean now, RunnableWithException action) throws Exception {
        if (now) {
            action.run();
        }
    }

    private void assertRows() {
        List<String> rows = Rows.read(target);
        assertThat(new TreeSet<>(rows)).isEqualTo(new TreeSet<>(expected.values()));
        assertThat(rows.size()).isEqualTo(expected.size());
    }

    private void assertNoVectorForADeadFile() {
        List<String> live = table.store().newScan().readSimpleEntries().stream()
                .map(SimpleFileEntry::fileName)
                .toList();
        assertThat(table.store().newIndexFileHandler().scan("DELETION_VECTORS").stream()
                        .flatMap(vectors -> vectors.indexFile().dvRanges().keySet().stream()))
                .isSubsetOf(live);
    }
}
