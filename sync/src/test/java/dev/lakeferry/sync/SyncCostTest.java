package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.DataFiles;
import dev.lakeferry.sync.testing.Events;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.expressions.Expressions;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A change to a table with no key costs what it changes. */
@Tag("slow")
class SyncCostTest extends SyncTestBase {
    private static final String VECTORS = "deletion-vectors.enabled=true";
    private static final int SMALL = 20;

    private TestTable source;
    private DataFiles before;

    /** A file a day, with the ids from 10,000 times the day. */
    private void days(int formatVersion, int days, int rows) {
        source = TestTable.create(from(), Events.SCHEMA, Events.BY_DAY, formatVersion);
        source.append(IntStream.range(0, days)
                .boxed()
                .flatMap(day -> Events.rows(source, day, day * 10_000L, rows).stream())
                .toList());
    }

    private void deleteByPosition(long id) {
        source.deleteAt(
                source.live().stream()
                        .filter(row -> row.row().get(0).equals(id))
                        .toList(),
                List.of());
    }

    /** Syncs, and returns the files that this added. */
    private DataFiles written() {
        before = DataFiles.of(target());
        assertSyncs(source);
        return DataFiles.of(target()).notIn(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"copy on write", "position", "equality"})
    void aDeleteRewritesOnlyItsFile(String means) {
        days(2, 4, SMALL);
        assertSyncs(source);
        for (long id : List.of(10_001L, 10_002L)) {
            switch (means) {
                case "position" -> deleteByPosition(id);
                case "equality" -> source.delta(List.of(), source.equalityDeletes(Events.rows(source, 1, id, 1), "id"));
                default -> source.copyOnWrite(row -> row.get(0).equals(id) ? null : row);
            }
            assertThat(written().count()).isEqualTo(1);
            assertThat(before.notIn(DataFiles.of(target())).count()).isEqualTo(1);
        }
    }

    @Test
    void aDroppedDayIsMetadataOnly() {
        days(2, 3, SMALL);
        source.append(Events.rows(source, 0, 500, SMALL));
        assertSyncs(source);
        source.table()
                .newDelete()
                .deleteFromRowFilter(
                        Expressions.lessThan("ts", Events.START.plusDays(1).toString()))
                .commit();

        assertThat(written().count()).isZero();
        assertThat(DataFiles.of(target()).count()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"2, 1200, false", "3, 20, true"})
    void positionDeletesBecomeVectorsWhichARollbackTakesBack(int formatVersion, int rows, boolean wide) {
        days(formatVersion, 2, rows);
        source.append(Events.rows(source, 1, 15_000, SMALL));
        deleteByPosition(3);
        long loaded = source.head();
        SyncResult load = sync(tablesWith(VECTORS).tableOption("deletion-vectors.bitmap64", "" + wide));
        assertThat(load.bytesCopied())
                .isEqualTo(source.tasks().stream()
                        .mapToLong(task -> task.file().fileSizeInBytes())
                        .filter(bytes -> bytes >= 1 << 20)
                        .sum());

        deleteByPosition(4);
        deleteByPosition(15_001);
        assertThat(written().count()).isZero();

        source.table().manageSnapshots().rollbackTo(loaded).commit();
        assertThat(written().count()).isZero();
        assertEqual(verify());
    }

    @Test
    void aBacklogWithCompactionsIsOneRewrite() throws IOException {
        days(2, 2, SMALL);
        assertSyncs(source);
        for (long id = 0; id < 5; id++) {
            deleteByPosition(id);
            source.compact();
        }

        assertThat(written().count()).isEqualTo(2);
        assertThat(DataFiles.onDisk(to())).hasSize(4);
    }

    @Test
    void aCompactionIsFollowedAsOneSoStreamReadersMissNoAppend() {
        days(2, 3, SMALL);
        assertSyncs(source);
        for (int day = 0; day < 2; day++) {
            source.append(Events.rows(source, day, 500 + day * 100, SMALL));
            source.compact();
        }
        assertSyncs(source);

        assertThat(PaimonTables.snapshots(target()).stream()
                        .map(snapshot -> snapshot.commitKind() + " " + snapshot.deltaRecordCount()))
                .containsExactly("APPEND 60", "APPEND 20", "APPEND 20", "COMPACT 0");
        deleteByPosition(1);
        assertThat(written().count()).isEqualTo(1);
    }

    @Test
    void anExpiredResumePointCostsTheFilesThatDiffer() {
        days(2, 4, SMALL);
        deleteByPosition(1);
        assertSyncs(source);
        deleteByPosition(10_001);
        source.append(Events.rows(source, 5, 50_000, SMALL));
        source.expireAllButHead();

        assertThat(written().count()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"deletion-vectors.enabled=false", VECTORS})
    void filesThatAnotherJobCompactedAreReplacedOnceInTheirPartition(String option) throws Exception {
        days(2, 3, SMALL);
        sync(tablesWith(option).partitionBy("dt=day(ts)"));
        source.append(Events.rows(source, 1, 15_000, SMALL));
        deleteByPosition(10_005);
        sync();
        new OtherJob(to()).mergeFiles();
        assertThat(status().upToDate()).isTrue();

        deleteByPosition(10_001);
        before = DataFiles.of(target());
        sync();

        assertThat(DataFiles.of(target()).notIn(before).count()).isEqualTo(1);
        assertEqual(verify());
    }

    @Test
    void aRowThatAnotherJobMovedWithAVectorIsNotDoubled() throws Exception {
        days(2, 1, SMALL);
        sync(tablesWith(VECTORS));
        new OtherJob(to()).moveARow();
        deleteByPosition(5);

        assertSyncs(source);
    }

    @Test
    void filesAreCopiedIntoDerivedPartitions() throws IOException {
        days(2, 2, Events.LARGE);

        SyncResult load = sync(tables().partitionBy("m=month(ts)"));

        assertThat(load.bytesDecoded()).isZero();
        assertThat(load.bytesCopied()).isGreaterThan(2 << 20);
        assertThat(filesRead(builder -> builder.equal(4, BinaryString.fromString("2026-01"))))
                .isEqualTo(2);
        assertThat(PaimonTables.rows(target()))
                .hasSize(2 * Events.LARGE)
                .allMatch(row -> row.get(4).toString().equals("2026-01"));
        assertEqual(verify());
    }

    @Test
    void smallFilesAreMergedWithinTheirDay() throws Exception {
        days(2, 3, SMALL);
        JobClient job = follow();
        for (int commit = 0; commit < 36; commit++) {
            source.append(Events.rows(source, commit % 3, 100 + commit * 10, 2));
            SyncJobs.awaitEqual(job, source, to());
        }
        SyncJobs.cancel(job);
        source.append(Events.rows(source, 0, 5_000, 2));
        assertSyncs(source);

        int files = DataFiles.of(target()).count();
        assertThat(files).isLessThan(20);
        var lastDay = Timestamp.fromInstant(Events.START.plusDays(2).toInstant());
        assertThat(filesRead(builder -> builder.greaterOrEqual(1, lastDay))
                        + filesRead(builder -> builder.lessThan(1, lastDay)))
                .isEqualTo(files);
        TargetRows.assertEverySnapshotEqual(source, target());
    }

    private long filesRead(Function<PredicateBuilder, Predicate> filter) {
        return target()
                .newSnapshotReader()
                .withFilter(filter.apply(new PredicateBuilder(target().rowType())))
                .read()
                .dataSplits()
                .stream()
                .mapToLong(split -> split.dataFiles().size())
                .sum();
    }
}
