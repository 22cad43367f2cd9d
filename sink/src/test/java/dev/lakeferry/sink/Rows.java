package dev.lakeferry.sink;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;

/** The tests' table, {@code (p STRING, k INT, v BIGINT, s STRING)}, and its rows as text: {@code "+I,a,1,10,x"}. */
final class Rows {
    static final RowType TYPE = RowType.of(
            new LogicalType[] {VarCharType.STRING_TYPE, new IntType(), new BigIntType(), VarCharType.STRING_TYPE},
            new String[] {"p", "k", "v", "s"});
    static final InternalTypeInfo<RowData> TYPE_INFO = InternalTypeInfo.of(TYPE);

    private Rows() {}

    /** Paimon reads the keys from the options {@code primary-key} and {@code partition}. */
    static Schema schema(String options) {
        return Schema.newBuilder()
                .column("p", DataTypes.STRING())
                .column("k", DataTypes.INT())
                .column("v", DataTypes.BIGINT())
                .column("s", DataTypes.STRING())
                .options(PaimonTables.options(options))
                .build();
    }

    static PaimonTable create(Path folder, String options) {
        return PaimonTables.create(folder, schema(options));
    }

    /** Rows are set apart by spaces. The kind may be left out for an insert, and so may null fields at the end. */
    static List<RowData> parse(String rows) {
        return Arrays.stream(rows.strip().split("\\s+")).map(Rows::row).toList();
    }

    static RowData row(String text) {
        String[] fields = Arrays.copyOf((text.matches("[+-].*") ? text : "+I," + text).split(","), 5);
        RowKind kind = Arrays.stream(RowKind.values())
                .filter(candidate -> candidate.shortString().equals(fields[0]))
                .findFirst()
                .orElseThrow();
        return GenericRowData.ofKind(
                kind,
                StringData.fromString(fields[1]),
                fields[2] == null ? null : Integer.valueOf(fields[2]),
                fields[3] == null || fields[3].isEmpty() ? null : Long.valueOf(fields[3]),
                StringData.fromString(fields[4]));
    }

    static List<String> read(PaimonTable table) {
        return text(PaimonTables.rows(table));
    }

    static List<String> changelog(PaimonTable table) {
        return text(PaimonTables.changelog(PaimonTables.load(table)));
    }

    static List<String> text(List<List<Object>> rows) {
        return rows.stream()
                .map(row -> row.stream()
                        .map(value -> value == null ? "" : value.toString())
                        .collect(Collectors.joining(","))
                        .replaceFirst(",+$", ""))
                .toList();
    }
}
