package dev.lakeferry.sink.internal.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.WriteMode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch of columns must give the very bytes that its rows give one by one. */
class BatchEncoderTest {
    private static final List<LogicalType> TYPES = List.of(
            new BooleanType(),
            new IntType(),
            new DateType(),
            new BigIntType(),
            new FloatType(),
            new DoubleType(),
            new DecimalType(18, 2),
            new TimestampType(6),
            new LocalZonedTimestampType(6),
            VarCharType.STRING_TYPE);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void columnsGiveTheBytesOfTheirRows(int seed) {
        var random = new Random(seed);
        // Past 56 fields, the null bits take a second word.
        LogicalType[] types = random.ints(1 + random.nextInt(seed * 10), 0, TYPES.size())
                .mapToObj(TYPES::get)
                .toArray(LogicalType[]::new);
        RowType input = RowType.of(
                types, IntStream.range(0, types.length).mapToObj(i -> "c" + i).toArray(String[]::new));
        List<RowType.RowField> shuffled = new ArrayList<>(input.getFields());
        Collections.shuffle(shuffled, random);
        var encoder = new RowEncoder(input, table(new RowType(shuffled), Map.of()));

        for (int size : List.of(300, 1, 129)) {
            List<GenericRowData> rows = Stream.generate(() -> new GenericRowData(RowKind.UPDATE_AFTER, types.length))
                    .limit(size)
                    .toList();
            List<ColumnarRows.Column> columns = IntStream.range(0, types.length)
                    .mapToObj(field -> fill(rows, field, types[field], random))
                    .toList();
            List<BinaryRow> encoded = new ArrayList<>();
            encoder.bundle(new ColumnarRows(RowKind.UPDATE_AFTER, size, columns))
                    .forEach(row -> encoded.add(((BinaryRow) row).copy()));
            assertThat(encoded)
                    .isEqualTo(
                            rows.stream().map(row -> encoder.encode(row).copy()).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "parquet.page.row.count.limit=50 parquet.block.size=20000",
                "target-file-size=10kb",
                "file.compression=none parquet.page.size=1024",
                "write-buffer-for-append=true",
                "file-index.bloom-filter.columns=c3",
                "row-tracking.enabled=true",
                "parquet.bloom.filter.enabled=true"
            })
    void bundlesAndSingleRowsReachTheTableInOrder(String options, @TempDir Path folder) throws Exception {
        var random = new Random(options.hashCode());
        RowType input = RowType.of(
                TYPES.toArray(LogicalType[]::new),
                IntStream.range(0, TYPES.size()).mapToObj(i -> "c" + i).toArray(String[]::new));
        List<RowType.RowField> shuffled = new ArrayList<>(input.getFields());
        Collections.shuffle(shuffled, random);
        Schema schema = table(new RowType(shuffled), PaimonTables.options(options + " lakeferry.fast-paths=true"))
                .toSchema();
        FileStoreTable bundled = PaimonTables.load(PaimonTables.create(folder.resolve("bundled"), schema));
        FileStoreTable plain = PaimonTables.load(PaimonTables.create(folder.resolve("plain"), schema));
        var encoder = new RowEncoder(input, bundled.schema());

        try (var writers = new BucketWriters(bundled, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = bundled.newCommit("test");
                var files = IOManager.create(folder.toString());
                var paimon = plain.newWrite("test").withIOManager(files);
                var paimonCommit = plain.newCommit("test")) {
            boolean asBundle = false;
            for (int size : List.of(3, 700, 1500, 1, 2, 129, 5)) {
                List<GenericRowData> rows = Stream.generate(() -> new GenericRowData(TYPES.size()))
                        .limit(size)
                        .toList();
                List<ColumnarRows.Column> columns = IntStream.range(0, TYPES.size())
                        .mapToObj(field -> fill(rows, field, TYPES.get(field), random))
                        .toList();
                for (GenericRowData row : rows) {
                    paimon.write(encoder.encode(row));
                    if (!asBundle) {
                        writers.write(encoder.encode(row), 0);
                    }
                }
                if (asBundle) {
                    assertThat(writers.append(encoder.bundle(new ColumnarRows(RowKind.INSERT, size, columns))))
                            .isTrue();
                }
                asBundle = !asBundle;
            }
            commit.commit(1, writers.prepareCommit(1));
            paimonCommit.commit(1, paimon.prepareCommit(false, 1));
        }

        assertThat(PaimonTables.rows(bundled)).hasSize(2340).isEqualTo(PaimonTables.rows(plain));
    }

    @Test
    void aNullForANotNullColumnIsRefusedByName() {
        RowType input = one(new IntType());
        var encoder = new RowEncoder(input, table(one(new IntType(false)), Map.of()));
        assertThatThrownBy(() -> encoder.bundle(oneValue(true)).iterator().next())
                .hasMessageContaining("NOT NULL column 'c'");
    }

    @Test
    void valuesThatNeedAConversionOrACheckAreLeftToTheRowEncoder() {
        assertThat(takes(new DecimalType(9, 2), new DecimalType(12, 2), Map.of()))
                .isTrue();
        assertThat(takes(new DecimalType(9, 2), new DecimalType(12, 3), Map.of()))
                .isFalse();
        assertThat(takes(new DecimalType(9, 2), new DecimalType(20, 2), Map.of()))
                .isFalse();
        assertThat(takes(new FloatType(), new DoubleType(), Map.of())).isFalse();
        assertThat(takes(new TimestampType(3), new TimestampType(3), Map.of())).isFalse();
        assertThat(takes(new TimestampType(6), new TimestampType(6), Map.of("file.format", "orc")))
                .isFalse();
    }

    private static boolean takes(LogicalType from, LogicalType to, Map<String, String> options) {
        return new RowEncoder(one(from), table(one(to), options)).bundle(oneValue(false)) != null;
    }

    private static RowType one(LogicalType type) {
        return RowType.of(new LogicalType[] {type}, new String[] {"c"});
    }

    private static ColumnarRows oneValue(boolean isNull) {
        return new ColumnarRows(
                RowKind.INSERT, 1, List.of(new ColumnarRows.Column(new long[1], new boolean[] {isNull}, new byte[0])));
    }

    private static TableSchema table(RowType type, Map<String, String> options) {
        return TableSchema.create(
                0, new Schema(PaimonColumns.rowType(type).getFields(), List.of(), List.of(), options, null));
    }

    /** Gives the rows random values of one field, and returns them as a column. */
    private static ColumnarRows.Column fill(List<GenericRowData> rows, int field, LogicalType type, Random random) {
        byte[] text = new byte[100];
        random.nextBytes(text);
        long[] values = new long[rows.size()];
        boolean[] nulls = new boolean[rows.size()];
        for (int i = 0; i < values.length; i++) {
            long number = random.nextLong() >> (5 + random.nextInt(58));
            int length = random.nextInt(20);
            int offset = text.length - length - random.nextInt(10);
            values[i] = switch (type.getTypeRoot()) {
                case BOOLEAN -> number & 1;
                case INTEGER, DATE -> (int) number;
                case FLOAT -> Float.floatToRawIntBits((float) number);
                case DOUBLE -> Double.doubleToRawLongBits((double) number);
                case VARCHAR -> ColumnarRows.place(offset, length);
                default -> number;
            };
            Object value =
                    switch (type.getTypeRoot()) {
                        case BOOLEAN -> values[i] == 1;
                        case INTEGER, DATE -> Integer.valueOf((int) number);
                        case BIGINT -> Long.valueOf(number);
                        case FLOAT -> Float.valueOf((float) number);
                        case DOUBLE -> Double.valueOf((double) number);
                        case DECIMAL -> DecimalData.fromUnscaledLong(number, 18, 2);
                        case VARCHAR -> StringData.fromBytes(text, offset, length);
                        default -> TimestampData.fromInstant(Instant.EPOCH.plus(number, ChronoUnit.MICROS));
                    };
            nulls[i] = random.nextInt(4) == 0;
            rows.get(i).setField(field, nulls[i] ? null : value);
        }
        return new ColumnarRows.Column(values, nulls, text);
    }
}
