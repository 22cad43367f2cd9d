package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.PaimonColumns;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnNamesTest {
    @TempDir
    Path folder;

    /** The rule is held against what Paimon does, so it is neither too strict nor too lax. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc", "avro"})
    void aNameHasAProblemExactlyIfPaimonFailsOnIt(String format) {
        int tables = 0;
        for (PaimonColumns.Kind kind : PaimonColumns.Kind.values()) {
            for (String name : List.of("ok", "a.b", "a b", "a`b", "1a", "rowkind", "_ROW_ID", "_KEY_x")) {
                assertThat(PaimonColumns.problem(name, kind, Map.of("file.format", format))
                                .isEmpty())
                        .as("%s as %s", name, kind)
                        .isEqualTo(works(folder.resolve("t" + tables++), name, kind, format));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"http.status", "rowkind"})
    void theSinkCreatesNoTableWithSuchAColumnUntilItIsRenamed(String name) throws Exception {
        PaimonTable table = PaimonTable.at(folder.resolve("t").toString());

        assertThatThrownBy(() -> plan(table, name))
                .hasMessageContainingAll("Cannot create " + table, "column '" + name + "'", "Rename it");
        assertThat(table.engineAccess().exists()).isFalse();

        plan(table, "renamed");
        assertThat(PaimonTables.load(table).rowType().getFieldNames()).containsExactly("renamed");
    }

    @Test
    void anExistingTableWithADottedColumnIsStillAccepted() {
        PaimonTable table = PaimonTables.create(
                folder.resolve("t"),
                Schema.newBuilder().column("http.status", DataTypes.INT()).build());

        assertThat(plan(table, "http.status")).contains("Pre-commit");
    }

    @Test
    void anExistingTableThatWouldLoseAColumnsValuesIsRefusedUntilItIsRenamed() throws Exception {
        PaimonTable table = PaimonTables.create(
                folder.resolve("t"),
                Schema.newBuilder()
                        .column("a`b", DataTypes.INT())
                        .option("file.format", "orc")
                        .build());

        assertThatThrownBy(() -> plan(table, "a`b")).hasMessageContainingAll("column 'a`b'", "Rename it in the table");

        table.engineAccess().alter(List.of(SchemaChange.renameColumn("a`b", "ab")));
        assertThat(plan(table, "ab")).contains("Pre-commit");
    }

    private static String plan(PaimonTable table, String column) {
        var env = StreamExecutionEnvironment.createLocalEnvironment();
        RowType type = RowType.of(new LogicalType[] {new IntType()}, new String[] {column});
        env.fromData(1)
                .sinkTo(PaimonSink.<Integer>forTable(table, type, value -> GenericRowData.of(value))
                        .createIfMissing(List.of(), List.of())
                        .build());
        return env.getExecutionPlan();
    }

    private static boolean works(Path path, String name, PaimonColumns.Kind kind, String format) {
        boolean nested = kind == PaimonColumns.Kind.NESTED;
        Schema schema = Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column(
                        nested ? "s" : name,
                        nested ? DataTypes.ROW(DataTypes.FIELD(9, name, DataTypes.INT())) : DataTypes.INT())
                .partitionKeys(kind == PaimonColumns.Kind.PARTITION ? List.of(name) : List.of())
                .option("file.format", format)
                .build();
        try {
            FileStoreTable table = PaimonTables.load(PaimonTables.create(path, schema));
            try (var write = table.newWrite("test");
                    var commit = table.newCommit("test")) {
                write.write(GenericRow.of(1, nested ? GenericRow.of(5) : 5));
                commit.commit(1, write.prepareCommit(true, 1));
            }
            var read = table.newReadBuilder();
            if (!nested) {
                read.withFilter(new PredicateBuilder(table.rowType()).equal(1, 5));
            }
            List<Object> values = new ArrayList<>();
            read.newRead()
                    .createReader(read.newScan().plan())
                    .forEachRemaining(row ->
                            values.add(PaimonTables.values(row, table.rowType()).get(1)));
            return values.equals(List.of(nested ? List.of(5) : 5));
        } catch (Exception e) {
            return false;
        }
    }
}
