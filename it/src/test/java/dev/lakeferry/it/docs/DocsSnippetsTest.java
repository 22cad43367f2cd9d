package dev.lakeferry.it.docs;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Compiles each Java snippet of the manual from the page's own text, runs it on real tables, and checks the rows. */
class DocsSnippetsTest extends SyncTestBase {
    /** What must hold of the one snippet on that page that has those words. */
    private record Check(String page, String words, ThrowingConsumer<Snippet> test) {
        boolean fits(String snippetsPage, String code) {
            return page.equals(snippetsPage) && code.contains(words);
        }
    }

    private List<Check> checks() {
        return List.of(
                new Check("README.md", "changes(env)", this::copiesChangesIntoANewTable),
                new Check("docs/library.md", "orders.catchUp()", this::syncsAndVerifies),
                new Check("docs/library.md", "WarehouseSync", this::syncsAWarehouse),
                new Check("docs/sink.md", "PaimonSink.forTable(table).build()", this::fillsATableThatExists),
                new Check("docs/sink-tables.md", "createIfMissing", this::partitionsByAColumnOutsideTheKey),
                new Check("docs/source.md", "\"orders-source\"", this::emitsEveryRow),
                new Check("docs/sink.md", "forRows", this::copiesChangesIntoANewTable),
                new Check("docs/source.md", ".select(", this::selectsAndFilters),
                new Check("docs/source.md", "watermark-column", this::givesEachRowItsTime),
                new Check("docs/source-changes.md", "changes(env)", this::copiesChangesIntoANewTable),
                new Check("docs/stock-options.md", "monitor-interval", this::emitsEveryRow),
                new Check("docs/migrating.md", "setUidHash", this::fillsATableThatExists));
    }

    static Stream<Arguments> snippets() throws IOException {
        return Manual.pages().stream()
                .flatMap(page -> Manual.blocks(page, "java").stream().map(code -> Arguments.of(page, code)));
    }

    @ParameterizedTest(name = "[{index}] {0}")
    @MethodSource("snippets")
    void aSnippetDoesWhatItsPageSays(String page, String code) throws Throwable {
        List<Check> fitting =
                checks().stream().filter(check -> check.fits(page, code)).toList();
        assertThat(fitting)
                .as("this test's checks for the snippet in %s:%n%s%n", page, code)
                .hasSize(1);

        Snippet snippet = Snippet.compile(
                code.replace(Manual.FROM, from().toString())
                        .replace(Manual.TO, to().toString())
                        .replaceAll("\"/(lake|warehouse)\"", "\"" + folder + "/$1\""),
                folder);
        snippet.env = SyncJobs.environment(2, new Configuration());
        snippet.from = from().toString();
        snippet.to = to().toString();
        fitting.get(0).test().accept(snippet);
    }

    @Test
    void everyCheckHasItsSnippet() {
        assertThat(checks())
                .allSatisfy(check -> assertThat(Manual.blocks(check.page(), "java"))
                        .filteredOn(code -> code.contains(check.words()))
                        .hasSize(1));
    }

    private void copiesChangesIntoANewTable(Snippet snippet) throws Exception {
        TestTable source = orders(snippet);
        snippet.run();
        JobClient job = snippet.env.executeAsync();
        awaitRowsOf(source, job);
        source.deleteIds(3);
        source.upsert(source.range(18, 22, "changed"));
        awaitRowsOf(source, job);
        SyncJobs.cancel(job);
    }

    private void fillsATableThatExists(Snippet snippet) throws Exception {
        TestTable source = orders(snippet);
        PaimonTables.create(
                to(),
                org.apache.paimon.schema.Schema.newBuilder()
                        .column("id", DataTypes.BIGINT().notNull())
                        .column("region", DataTypes.STRING())
                        .column("amount", DataTypes.INT())
                        .column("note", DataTypes.STRING())
                        .build());
        snippet.run();
        JobClient job = snippet.env.executeAsync();
        awaitRowsOf(source, job);
        SyncJobs.cancel(job);
    }

    private void partitionsByAColumnOutsideTheKey(Snippet snippet) throws Exception {
        TestTable source = orders(snippet);
        snippet.run();
        JobClient job = snippet.env.executeAsync();
        awaitRowsOf(source, job);
        SyncJobs.cancel(job);
        assertThat(target().schema().crossPartitionUpdate()).isTrue();
    }

    private void syncsAndVerifies(Snippet snippet) throws Exception {
        TestTable source = orders(snippet);

        assertThat(snippet.run()).isEqualTo(true);
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    private void syncsAWarehouse(Snippet snippet) throws Exception {
        var source = TestTable.orders(folder.resolve("lake/shop/orders"));
        source.append(0, 20);

        assertThat(snippet.run()).isEqualTo(true);
        assertThat(TargetRows.rows(PaimonTables.load(folder.resolve("warehouse/shop.db/orders"))))
                .isEqualTo(TargetRows.plain(source.rows()));
    }

    private void emitsEveryRow(Snippet snippet) throws Exception {
        orders(snippet);
        assertThat(stream(snippet).map(row -> row.getLong(0)).executeAndCollect(20))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 20).boxed().toList());
    }

    private void selectsAndFilters(Snippet snippet) throws Exception {
        var address = Types.StructType.of(
                optional(4, "street", Types.StringType.get()), optional(5, "city", Types.StringType.get()));
        var source = TestTable.create(
                from(),
                new Schema(
                        required(1, "id", Types.LongType.get()),
                        optional(2, "amount", Types.IntegerType.get()),
                        optional(3, "address", address)),
                2);
        var oslo = GenericRecord.create(address).copy("street", "Storgata", "city", "Oslo");
        source.append(List.of(source.row(1L, 100, oslo), source.row(2L, 101, oslo)));
        snippet.table = source.address();

        @SuppressWarnings("unchecked")
        var built = (IcebergSource<RowData>) snippet.run();
        assertThat(snippet.env
                        .fromSource(built, WatermarkStrategy.noWatermarks(), "orders")
                        .map(row -> row.getLong(0) + " " + row.getRow(1, 1).getString(0))
                        .executeAndCollect(1))
                .containsExactly("2 Oslo");
    }

    private void givesEachRowItsTime(Snippet snippet) throws Exception {
        var source = TestTable.create(from(), new Schema(required(1, "at", Types.TimestampType.withZone())), 2);
        List<Long> times = List.of(1_000L, 2_000L, 3_000L);
        times.forEach(time ->
                source.append(List.of(source.row(Instant.ofEpochMilli(time).atOffset(ZoneOffset.UTC)))));
        snippet.table = source.address();

        assertThat(stream(snippet).process(new Timestamps()).executeAndCollect(3))
                .containsExactlyInAnyOrderElementsOf(times);
    }

    private TestTable orders(Snippet snippet) {
        var source = TestTable.orders(from());
        source.append(0, 20);
        snippet.table = source.address();
        snippet.rows = snippet.env.fromSource(
                IcebergSource.forTable(snippet.table).build(), WatermarkStrategy.noWatermarks(), "given");
        return source;
    }

    @SuppressWarnings("unchecked")
    private static DataStream<RowData> stream(Snippet snippet) throws Exception {
        return (DataStream<RowData>) snippet.run();
    }

    private void awaitRowsOf(TestTable source, JobClient job) {
        List<String> expected = TargetRows.plain(source.rows());
        SyncJobs.await(job, () -> TargetRows.rows(target()).equals(expected));
    }

    private static final class Timestamps extends ProcessFunction<RowData, Long> {
        @Override
        public void processElement(RowData row, Context context, Collector<Long> out) {
            out.collect(context.timestamp());
        }
    }
}
