package dev.lakeferry.it.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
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
            assertSyncs(source, "--to-option", "full-compaction.delta-commits=3", id == 300 ? "--resync" : "--key=id");

            assertThat(Mirrors.rows(target().copy(Map.of("scan.mode", "compacted-full"))))
                    .hasSize((int) id + 100);
        }
    }

    @Test
    void hiddenRowsAreNotUpToDate() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source, "--to-option", "deletion-vectors.enabled=true");
        target().rollbackTo(1);
        assertThat(Mirrors.rows(target())).isEmpty();

        assertThat(command("status", "--json").succeeds().out())
                .contains("\"up_to_date\":false", "hidden", "\"problem\":null");
        assertSyncs(source);
    }

    @Test
    void aBranchOfTheTargetIsWrittenAndMainIsLeftAlone() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        target().createTag("fork");
        target().createBranch("b1", "fork");
        List<String> main = Mirrors.rows(target());
        source.deleteIds(1);
        source.table().updateSchema().addColumn("late", Types.IntegerType.get()).commit();

        for (String command : List.of("sync --once", "sync --once --resync", "verify", "status")) {
            Cli.run(Stream.concat(
                                    Stream.of(command.split(" ")),
                                    Stream.of(
                                            "--from",
                                            from(),
                                            "--to",
                                            "default.orders$branch_b1",
                                            "--to-conf",
                                            "warehouse=" + folder.resolve("warehouse")))
                            .toArray())
                    .succeeds();

            assertThat(Mirrors.rows(target().switchToBranch("b1"))).isEqualTo(Mirrors.plain(source.rows()));
            assertThat(Mirrors.rows(target())).isEqualTo(main);
        }
    }

    @Test
    void aSchedulerThatRaisesAParallelismOfOneKeepsEachBucketWithOneWriter() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 300);
        var env = Mirrors.environment(1, new org.apache.flink.configuration.Configuration());
        Mirrors.build(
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
            Mirrors.awaitEqual(job, source, to());
            assertThat(Mirrors.rows(target())).isEqualTo(Mirrors.plain(source.rows()));
            source.upsert(source.range(0, 300 - 40 * round, "round " + round));
        }
        Mirrors.cancel(job);
    }

    @Test
    void aRunThatEndsTagsItsBatch() {
        var source = TestTable.orders(from());
        source.append(0, 10);

        assertSyncs(source, "--to-option", "tag.automatic-creation=batch");

        assertThat(target().tagManager().allTagNames())
                .singleElement()
                .asString()
                .startsWith("batch-write-");
    }

    @Test
    void tagsByWatermarkGoByTheTimeOfTheSourcesCommit() {
        var source = TestTable.orders(from());
        source.append(0, 10);

        assertSyncs(source, "--to-option", "tag.automatic-creation=watermark");

        assertThat(target().latestSnapshot().orElseThrow().watermark())
                .isEqualTo(source.table().currentSnapshot().timestampMillis());
        assertThat(target().tagManager().allTagNames()).hasSize(1);
    }

    @Test
    void theTablesSinkParallelismIsTheJobs() {
        var source = TestTable.orders(from());
        source.append(0, 100);

        assertSyncs(source, "--to-option", "sink.parallelism=5", "--to-option", "bucket=-1");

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

        assertSyncs(source, "--to-option", "partition.sink-strategy=hash");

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
        Cli stopped = sync();
        stopped.fails("column '" + name + "'", "--rename " + name + "=");
        assertThat(to()).doesNotExist();

        assertSyncs(source, "--rename", stopped.err().replaceFirst("(?s).*--rename (\\S+),.*", "$1"));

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
        Object[] flags = {"--rename", " ID = order_id", "--where", "id >= 0"};
        assertSyncs(source, flags);
        assertThat(target().primaryKeys()).containsExactly("order_id");

        source.table()
                .updateSchema()
                .renameColumn("id", "number")
                .addColumn("rowkind", Types.StringType.get())
                .commit();

        source.append(List.of(source.row(30L, "r", 1, "n", "kind")));
        sync(flags).fails("--rename rowkind=row_kind");
        assertThat(command("status").succeeds().out()).contains("--rename rowkind=row_kind");
        sync("--where", "id >= 0", "--rename", "rowkind=note").fails("'rowkind' to 'note'", "another column");

        assertThat(sync("--where", "id >= 0", "--rename", "rowkind=row_kind")
                        .succeeds()
                        .out())
                .contains("Done: 1 rows");
        assertSyncs(source, flags);
        assertThat(target().rowType().getFieldNames())
                .containsExactly("order_id", "region", "amount", "note", "row_kind");
        command("verify").succeeds();

        // The name comes again for another column, and the first rename is undone.
        source.table().updateSchema().renameColumn("rowkind", "old_kind").commit();
        source.table()
                .updateSchema()
                .addColumn("rowkind", Types.StringType.get())
                .commit();
        sync("--where", "id >= 0", "--rename", "rowkind=row_kind").fails("--rename rowkind=row_kind_2");
        assertSyncs(
                source,
                "--where",
                "id >= 0",
                "--rename",
                "rowkind=row_kind",
                "--rename",
                "rowkind=row_kind_2",
                "--rename",
                "number=number");
        source.table().updateSchema().renameColumn("number", "nr").commit();
        assertSyncs(source, "--where", "id >= 0");
        assertThat(target().rowType().getFieldNames())
                .containsExactly("nr", "region", "amount", "note", "row_kind", "row_kind_2");
    }

    @Test
    void badValuesOfThePolicyFlagsAreNamed() {
        TestTable.orders(from()).append(0, 1);

        sync("--rename", "note").endsWith(2, "old=new", "'note'");
        sync("--rename", "nte=x").fails("'nte'", "The nearest is 'note'");
        sync("--rename", "note=a", "--rename", "NOTE=b").fails("both 'a' and 'b'");
        sync("--to-option", "branch=b1").fails("database.table$branch_b1");
        sync("--on-expired", "never").endsWith(2, "reload or stop", "'never'");
        sync("--on-duplicate-key", "fail", "--trust-key").endsWith(2, "exclude each other");
    }
}
