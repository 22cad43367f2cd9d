package dev.lakeferry.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** No row is lost or repeated across failures and savepoints, and a restore that cannot be right is refused. */
class RestoreTest extends OnFlink {
    private final Probe probe = new Probe();

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void taskFailoverResumesInsideAFile(FileFormat format) {
        orders.writing(format).append(0, 5_000);
        orders.deleteAt(orders.live().subList(0, 40), List.of());
        orders.deleteIds(2, 4_000);
        Job job = start(Cluster.env(1), source().bounded(), probe.slow(true), null);

        failAfterMoreRows(job, 0);
        failAfterMoreRows(job, probe.restores().get(0));
        probe.slow(false);

        assertThat(job.finish()).isEqualTo(orders.rows());
        assertThat(probe.restores()).hasSize(2).allMatch(count -> count > 0 && count < 4_900);
    }

    @Test
    void failoverInTheThirdFileOfASplitWhoseFirstIsFilteredOutRepeatsNothing() {
        // Statistics cannot rule the first file out: its amounts lie on both sides of the one that is wanted.
        AppendFiles append = orders.table().newAppend();
        List.of(
                        List.of(orders.row(-1L, "r", 0, ""), orders.row(-2L, "r", 99, "")),
                        orders.range(0, 20, "second"),
                        orders.range(100, 5_000, "third"))
                .forEach(rows -> orders.write(rows).forEach(append::appendFile));
        append.commit();
        Expression filter = Expressions.and(Expressions.greaterThan("amount", 0), Expressions.lessThan("amount", 99));
        Job job = start(
                Cluster.env(1),
                source().filter(filter).option("split-size", "1 gb").bounded(),
                probe.slow(true),
                null);

        failAfterMoreRows(job, 25);
        probe.slow(false);

        assertThat(job.finish())
                .isEqualTo(Rows.of(IcebergGenerics.read(orders.table()).where(filter)));
        assertThat(probe.inOrder().get(probe.restores().get(0) - 1)).contains("third");
    }

    @Test
    void boundedReadSurvivesTheLossOfItsJobManagerAndKeepsItsEnd() {
        for (int i = 0; i < 8; i++) {
            orders.append(1_000L * i, 1_000L * i + 1_000);
        }
        Job job = start(Cluster.env(2), inSmallPages().bounded(), probe.slow(true), null)
                .await(() -> probe.checkpointed() > 0);

        orders.append(8_000, 8_010);
        job.loseJobManager();
        job.await(() -> !probe.restores().isEmpty());
        probe.slow(false);

        assertThat(job.finish()).isEqualTo(rows(0, 8_000));
        assertThat(probe.restores().get(0)).isBetween(1, 7_999);
    }

    @Test
    void savepointsInsideAStepRestoreAtAnyParallelism() {
        for (int i = 0; i < 10; i++) {
            orders.append(600L * i, 600L * i + 600);
        }
        probe.slow(true);
        String savepoint = null;
        for (int parallelism : new int[] {2, 4, 1}) {
            int before = probe.count();
            savepoint = start(Cluster.env(parallelism), inSmallPages(), probe, savepoint)
                    .await(() -> probe.count() > before + 10)
                    .stop(folder);
            orders.append(10_000L * parallelism, 10_000L * parallelism + 5);
        }
        assertThat(probe.count()).isLessThan(6_000);

        start(Cluster.env(3), inSmallPages(), probe.slow(false), savepoint).awaitRows(orders.rows());
    }

    @Test
    void limitHoldsAcrossAFailover() {
        for (int i = 0; i < 6; i++) {
            orders.append(1_000L * i, 1_000L * i + 1_000);
        }
        Job job = start(Cluster.env(2), inSmallPages().option("limit", "4500"), probe.slow(true), null);
        failAfterMoreRows(job, 0);
        probe.slow(false);
        assertThat(job.finish()).hasSize(4_500).doesNotHaveDuplicates();
    }

    @Test
    void splitWithTwoThousandDeleteFilesRestores() throws IOException {
        orders.append(0, 3_000);
        DeleteFile delete = orders.writing(FileFormat.AVRO)
                .equalityDeletes(orders.range(0, 10, ""), "id")
                .get(0);
        RowDelta delta = orders.table().newRowDelta();
        for (int i = 0; i < 2_000; i++) {
            Path copy = Files.copy(Path.of(delete.location()), folder.resolve("delete-" + i + ".avro"));
            delta.addDeletes(FileMetadata.deleteFileBuilder(orders.table().spec())
                    .copy(delete)
                    .ofEqualityDeletes(1)
                    .withPath(copy.toString())
                    .build());
        }
        delta.commit();
        Job job = start(Cluster.env(1), source().bounded(), probe.slow(true), null);

        failAfterMoreRows(job, 0);
        probe.slow(false);

        assertThat(job.finish()).isEqualTo(rows(10, 3_000));
    }

    @Test
    void restoredStateWinsOverTheStartEvenOneThatHasExpired() {
        long first = orders.append(0, 5);
        orders.append(5, 10);
        String savepoint = savepointOf(source().startAfter(TableVersion.snapshot(first)), rows(5, 10));
        orders.expireAllButHead();
        orders.append(10, 15);

        start(Cluster.env(2), source().startAfter(TableVersion.snapshot(first)), probe, savepoint)
                .awaitRows(rows(5, 15));
    }

    @Test
    void jobCanBeEditedBetweenBoundedAndFollowing() {
        orders.append(0, 1_000);
        String savepoint = start(Cluster.env(1), source().bounded(), probe.slow(true), null)
                .await(() -> probe.count() > 0)
                .stop(folder);
        orders.append(1_000, 1_005);
        savepoint = start(Cluster.env(1), source(), probe.slow(false), savepoint)
                .awaitRows(orders.rows())
                .stop(folder);
        orders.append(1_005, 1_010);

        assertThat(start(Cluster.env(1), source().bounded(), probe, savepoint).finish())
                .isEqualTo(orders.rows());
    }

    @Test
    void expiredResumePointIsRefusedWithTheRemedy() {
        long consumed = orders.append(0, 5);
        String savepoint = savepointOf(source(), rows(0, 5));
        orders.append(5, 10);
        orders.append(10, 15);
        orders.expireAllButHead();

        assertThat(start(Cluster.env(1), source(), probe, savepoint).failure())
                .contains("snapshot %s has expired".formatted(consumed), "Start without state");
    }

    @Test
    void expiredResumePointIsNotNeededWhereTheNextSnapshotOnlyAppends() {
        orders.append(0, 5);
        String savepoint = savepointOf(source(), rows(0, 5));
        orders.append(5, 10);
        orders.expireAllButHead();
        orders.append(10, 15);

        start(Cluster.env(1), source(), probe, savepoint).awaitRows(rows(0, 15));
    }

    @Test
    void stateOfAnotherTableIsRefused() {
        orders.append(0, 1_000);
        String savepoint = start(Cluster.env(1), source(), probe.slow(true), null)
                .await(() -> probe.count() > 0)
                .stop(folder);
        int checkpoints = probe.checkpoints();
        orders = TestTable.orders(folder.resolve("other"));
        orders.append(0, 5);

        assertThat(start(Cluster.env(1), source(), probe, savepoint).failure())
                .contains("it is another table or was dropped and made again");
        assertThat(probe.checkpoints()).isEqualTo(checkpoints);
    }

    @Test
    void stateOfANewerReleaseFailsTheJob() throws IOException {
        String savepoint = savepointOf(source(), List.of());
        Path metadata = Path.of(URI.create(savepoint)).resolve("_metadata");
        // The cursor's version follows the mark that our state begins with.
        Files.writeString(
                metadata, Files.readString(metadata, ISO_8859_1).replace("LFES\0\0\0\1", "LFES\0\0\0\7"), ISO_8859_1);

        assertThat(start(Cluster.env(1), source(), probe, savepoint).failure())
                .contains("Cannot restore Iceberg scan cursor version 7");
    }

    @Test
    void tableThatIsMadeAgainUnderARunningJobStopsIt() throws IOException {
        orders.append(0, 5);
        Job job = start(source().option("max-allowed-planning-failures", "-1")).awaitRows(rows(0, 5));
        Files.move(folder.resolve("orders"), folder.resolve("dropped"));
        TestTable.orders(folder.resolve("orders")).append(5, 10);

        assertThat(job.failure()).contains("was dropped and made again");
    }

    @Test
    void secretsStayOutOfSavepointsAndReadErrors() throws IOException {
        for (int i = 0; i < 4; i++) {
            orders.append(500L * i, 500L * i + 500);
        }
        var watch = new WatchedIO.Watch(orders);
        String savepoint = start(
                        Cluster.env(1), source(watch.address()).option("split-size", "4 mb"), probe.slow(true), null)
                .await(() -> probe.count() > 0)
                .stop(folder);
        assertThat(Files.readString(Path.of(URI.create(savepoint)).resolve("_metadata"), ISO_8859_1))
                .contains(orders.location())
                .doesNotContain(WatchedIO.SECRET);

        watch.fail(path -> path.contains("/data/"));
        assertThat(start(Cluster.withoutRestarts(Cluster.env(1)), source(watch.address()))
                        .failure())
                .contains("Cannot read file", "The store is down")
                .doesNotContain(WatchedIO.SECRET);
    }

    private IcebergSourceBuilder inSmallPages() {
        IcebergSourceBuilder source = fileByFile();
        source.settings().limits = new PlanLimits(2, 0);
        return source;
    }

    private String savepointOf(IcebergSourceBuilder source, List<String> rows) {
        return start(Cluster.env(1), source, probe, null).awaitRows(rows).stop(folder);
    }

    private void failAfterMoreRows(Job job, int count) {
        int restores = probe.restores().size();
        job.await(() -> probe.checkpointed() > count);
        probe.failOnce();
        job.await(() -> probe.restores().size() > restores);
    }
}
