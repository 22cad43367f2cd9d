package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.predicate.PredicateBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The target's options, branches and column names are obeyed, or refused with a remedy. */
class SyncTargetOptionsTest extends SyncTestBase {

    @Test
    void readersOfFullCompactionsSeeEachRun() {
        var source = TestTable.orders(from());
        for (long id = 0; id < 400; id += 100) {
            source.append(id, id + 100);
            TableSync.Builder settings = tables().tableOption("full-compaction.delta-commits", "3");
            assertSyncs(source, id == 300 ? settings.resync() : settings.key("id"));

            assertThat(TargetRows.rows(target().copy(Map.of("scan.mode", "compacted-full"))))
                    .hasSize((int) id + 100);
        }
    }

    @Test
    void hiddenRowsAreNotUpToDate() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source, tables().tableOption("deletion-vectors.enabled", "true"));
        target().rollbackTo(1);
        assertThat(TargetRows.rows(target())).isEmpty();

        assertThat(status())
                .returns(false, SyncStatus::upToDate)
                .returns(null, SyncStatus::problem)
                .extracting(SyncStatus::note)
                .asString()
                .contains("hidden");
        assertSyncs(source);
    }

    @Test
    void aBranchOfTheTargetIsWrittenAndMainIsLeftAlone() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        target().createTag("fork");
        target().createBranch("b1", "fork");
        List<String> main = TargetRows.rows(target());
        source.deleteIds(1);
        source.table().updateSchema().addColumn("late", Types.IntegerType.get()).commit();

        Supplier<TableSync.Builder> branch = () -> between(from(), "default.orders$branch_b1")
                .targetSettings(Map.of("warehouse", folder.resolve("warehouse").toString()));
        List<Runnable> calls = List.of(
                () -> sync(branch.get()),
                () -> sync(branch.get().resync()),
                () -> assertEqual(branch.get().build().verify()),
                () -> assertThat(branch.get().build().status().upToDate()).isTrue());
        for (Runnable call : calls) {
            call.run();

            assertThat(TargetRows.rows(target().switchToBranch("b1"))).isEqualTo(TargetRows.plain(source.rows()));
            assertThat(TargetRows.rows(target())).isEqualTo(main);
        }
    }

    @Test
    void aSchedulerThatRaisesAParallelismOfOneKeepsEachBucketWithOneWriter() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 300);
        var env = SyncJobs.environment(1, new org.apache.flink.configuration.Configuration());
        SyncJobs.build(
                env,
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                Map.of());
        // As the reactive scheduler does, once the job is built.
        var graph = env.getStreamGraph();
        graph.getStreamNodes().stream()
                .filter(node -> !node.getOperatorName().equals("Commit"))
                .forEach(node -> node.setParallelism(2));
        JobClient job = env.executeAsync(graph);

        for (int round = 0; round < 6; round++) {
            SyncJobs.awaitEqual(job, source, to());
            assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
            source.upsert(source.range(0, 300 - 40 * round, "round " + round));
        }
        SyncJobs.cancel(job);
    }

    @Test
    void aRunThatEndsTagsItsBatch() {
        var source = TestTable.orders(from());
        source.append(0, 10);

        assertSyncs(source, tables().tableOption("tag.automatic-creation", "batch"));

        assertThat(target().tagManager().allTagNames())
                .singleElement()
                .asString()
                .startsWith("batch-write-");
    }

    @Test
    void tagsByWatermarkGoByTheTimeOfTheSourcesCommit() {
        var source = TestTable.orders(from());
        source.append(0, 10);

        assertSyncs(source, tables().tableOption("tag.automatic-creation", "watermark"));

        assertThat(target().latestSnapshot().orElseThrow().watermark())
                .isEqualTo(source.table().currentSnapshot().timestampMillis());
        assertThat(target().tagManager().allTagNames()).hasSize(1);
    }

    @Test
    void theTablesSinkParallelismIsTheJobs() {
        var source = TestTable.orders(from());
        source.append(0, 100);

        assertSyncs(source, tables().tableOption("sink.parallelism", "5").tableOption("bucket", "-1"));

        assertThat(target().store().newScan().plan().files())
                .as("one bucket for each assigner")
                .hasSize(5);
    }

    @Test
    void aHashSinkStrategyGivesEachPartitionOneWriter() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.table().updateProperties().set("read.split.target-size", "1").commit();
        for (long id = 0; id < 60; id += 6) {
            source.append(id, id + 6);
        }
        source.table().updateSpec().addField("region").commit();

        assertSyncs(source, tables().tableOption("partition.sink-strategy", "hash"));

        assertThat(target().store().newScan().plan().files()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rowkind", "_SEQUENCE_NUMBER", "_KEY_x", "_ROW_ID", "http.status"})
    void aNameThatPaimonCannotTakeNeedsTheRenameThatTheErrorGives(String name) {
        var source = TestTable.create(
                from(),
                new Schema(
                        List.of(
                                Types.NestedField.required(1, "id", Types.LongType.get()),
                                Types.NestedField.optional(2, name, Types.StringType.get())),
                        Set.of(1)),
                2);
        source.append(List.of(source.row(1L, "a"), source.row(2L, "b")));
        String stop = assertFails(this::sync, "column '" + name + "'", "--rename " + name + "=");
        assertThat(to()).doesNotExist();

        assertSyncs(source, tables().rename(name, stop.replaceFirst("(?s).*--rename \\S+=(\\S+),.*", "$1")));

        var filter = new PredicateBuilder(target().rowType()).equal(1, BinaryString.fromString("b"));
        assertThat(filtered(filter)).isEqualTo(1);
    }

    private long filtered(org.apache.paimon.predicate.Predicate filter) {
        var read = target().newReadBuilder().withFilter(filter);
        long[] rows = {0};
        try {
            read.newRead().executeFilter().createReader(read.newScan().plan()).forEachRemaining(row -> rows[0]++);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows[0];
    }

    @Test
    void renamesFollowTheirColumnsAndCanBeAddedWithNoReload() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        TableSync.Builder settings = tables().rename(" ID ", " order_id").where("id >= 0");
        assertSyncs(source, settings);
        assertThat(target().primaryKeys()).containsExactly("order_id");

        source.table()
                .updateSchema()
                .renameColumn("id", "number")
                .addColumn("rowkind", Types.StringType.get())
                .commit();

        source.append(List.of(source.row(30L, "r", 1, "n", "kind")));
        assertFails(() -> sync(settings), "--rename rowkind=row_kind");
        assertThat(status().problem()).contains("--rename rowkind=row_kind");
        assertFails(
                () -> sync(tables().where("id >= 0").rename("rowkind", "note")),
                "'rowkind' to 'note'",
                "another column");

        assertThat(sync(tables().where("id >= 0").rename("rowkind", "row_kind")).rows())
                .isEqualTo(1);
        assertSyncs(source, settings);
        assertThat(target().rowType().getFieldNames())
                .containsExactly("order_id", "region", "amount", "note", "row_kind");
        assertEqual(verify());

        // The name comes again for another column, and the first rename is undone.
        source.table().updateSchema().renameColumn("rowkind", "old_kind").commit();
        source.table()
                .updateSchema()
                .addColumn("rowkind", Types.StringType.get())
                .commit();
        assertFails(() -> sync(tables().where("id >= 0").rename("rowkind", "row_kind")), "--rename rowkind=row_kind_2");
        assertSyncs(
                source,
                tables().where("id >= 0")
                        .rename("rowkind", "row_kind")
                        .rename("rowkind", "row_kind_2")
                        .rename("number", "number"));
        source.table().updateSchema().renameColumn("number", "nr").commit();
        assertSyncs(source, tables().where("id >= 0"));
        assertThat(target().rowType().getFieldNames())
                .containsExactly("nr", "region", "amount", "note", "row_kind", "row_kind_2");
    }
}
