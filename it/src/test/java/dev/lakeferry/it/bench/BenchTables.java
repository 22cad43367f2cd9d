package dev.lakeferry.it.bench;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.internal.row.PaimonTypes;
import dev.lakeferry.source.internal.record.Records;
import dev.lakeferry.source.internal.type.FlinkTypes;
import dev.lakeferry.source.internal.type.TimeMapping;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;

/** The benchmark's Iceberg table, its checksum, and the Paimon tables that both sides write. */
final class BenchTables {
    private static final int FILES = 10;

    private final Shape shape;
    private final long rows;
    private final TestTable source;
    private long checksum;

    BenchTables(Path folder, Shape shape, long rows) {
        this.shape = shape;
        this.rows = rows;
        List<Types.NestedField> columns = new ArrayList<>();
        for (RowType.RowField field : shape.type().getFields()) {
            var column = Types.NestedField.optional(columns.size() + 1, field.getName(), icebergType(field.getType()));
            columns.add(columns.isEmpty() ? column.asRequired() : column);
        }
        this.source = TestTable.create(folder, new Schema(columns, Set.of(1)), 2);
        for (int file = 0; file < FILES; file++) {
            source.append(records(LongStream.range(rows * file / FILES, rows * (file + 1) / FILES), 0));
        }
    }

    TestTable source() {
        return source;
    }

    long checksum() {
        return checksum;
    }

    void upsertOnePercent() {
        Supplier<LongStream> changed = () -> LongStream.range(0, rows / 100).map(n -> n * 100);
        checksum -= changed.get().map(n -> shape.hash(shape.row(n, rows, 0))).sum();
        source.upsert(records(changed.get(), 1));
    }

    /** An empty table of the source's current columns, with Paimon's default options. */
    void createTarget(Path folder, boolean keyed) {
        PaimonTables.create(
                folder,
                new org.apache.paimon.schema.Schema(
                        PaimonTypes.rowType(FlinkTypes.rowType(source.table().schema(), TimeMapping.MILLIS))
                                .getFields(),
                        List.of(),
                        keyed ? List.of("id") : List.of(),
                        keyed ? Map.of("bucket", "4") : Map.of(),
                        null));
    }

    /** By Paimon's own reader. */
    long checksumOf(Path target) {
        FileStoreTable table = PaimonTables.load(target);
        InternalRow.FieldGetter[] getters = org.apache.paimon.utils.InternalRowUtils.createFieldGetters(
                table.rowType().getFieldTypes());
        var read = table.newReadBuilder();
        return read.newScan().plan().splits().parallelStream()
                .mapToLong(split -> {
                    long[] sum = {0};
                    var flink = new GenericRowData(getters.length);
                    try {
                        read.newRead().createReader(split).forEachRemaining(row -> {
                            for (int i = 0; i < getters.length; i++) {
                                flink.setField(i, flinkValue(getters[i].getFieldOrNull(row)));
                            }
                            sum[0] += shape.hash(flink);
                        });
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                    return sum[0];
                })
                .sum();
    }

    private List<Record> records(LongStream numbers, int version) {
        Function<RowData, Record> converter = Records.converter(source.table().schema(), TimeMapping.MILLIS);
        List<Record> records = new ArrayList<>();
        numbers.forEach(number -> {
            RowData row = shape.row(number, rows, version);
            checksum += shape.hash(row);
            records.add(converter.apply(row));
        });
        return records;
    }

    private static Object flinkValue(Object value) {
        if (value instanceof org.apache.paimon.data.BinaryString text) {
            return StringData.fromBytes(text.toBytes());
        }
        if (value instanceof org.apache.paimon.data.Timestamp time) {
            return TimestampData.fromEpochMillis(time.getMillisecond());
        }
        return value instanceof org.apache.paimon.data.Decimal decimal
                ? DecimalData.fromUnscaledLong(decimal.toUnscaledLong(), decimal.precision(), decimal.scale())
                : value;
    }

    private static Type icebergType(LogicalType type) {
        return Types.fromPrimitiveString(
                switch (type.getTypeRoot()) {
                    case BIGINT -> "long";
                    case VARCHAR -> "string";
                    case TIMESTAMP_WITHOUT_TIME_ZONE -> "timestamp";
                    default -> type.asSummaryString();
                });
    }
}
