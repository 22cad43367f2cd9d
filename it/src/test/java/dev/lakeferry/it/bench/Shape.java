package dev.lakeferry.it.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;

/** The rows that a benchmark moves. Each is a function of its number, and the first column is its shuffled key. */
public enum Shape {
    /** Twelve columns, with a long key. */
    MIXED(1, false, 1),
    STRING_KEY(1, true, 1),
    /** 56 columns, and a fifth of the rows. */
    WIDE(5, false, 5);

    private static final int BLOCK = 11;
    private static final long PRIME = 2_654_435_761L;

    private final int blocks;
    private final boolean stringKey;
    final int divisor;

    Shape(int blocks, boolean stringKey, int divisor) {
        this.blocks = blocks;
        this.stringKey = stringKey;
        this.divisor = divisor;
    }

    public RowType type() {
        List<LogicalType> block = List.of(
                new BigIntType(),
                new IntType(),
                new IntType(),
                new DoubleType(),
                new BooleanType(),
                new DateType(),
                new TimestampType(6),
                new DecimalType(12, 2),
                VarCharType.STRING_TYPE,
                VarCharType.STRING_TYPE,
                VarCharType.STRING_TYPE);
        List<RowType.RowField> fields = new ArrayList<>();
        fields.add(new RowType.RowField("id", (stringKey ? VarCharType.STRING_TYPE : new BigIntType()).copy(false)));
        for (int i = 0; i < blocks * BLOCK; i++) {
            fields.add(new RowType.RowField("c" + i, block.get(i % BLOCK)));
        }
        return new RowType(fields);
    }

    /** Another {@code version} gives the same key other values. */
    public RowData row(long number, long rows, int version) {
        var random = new SplittableRandom(number * 2 + version);
        long key = number * PRIME % rows;
        var row = new GenericRowData(1 + blocks * BLOCK);
        row.setField(0, stringKey ? StringData.fromString("customer-" + Long.toHexString(key * PRIME)) : (Object) key);
        for (int at = 1; at < row.getArity(); at += BLOCK) {
            row.setField(at, random.nextLong(1_000_000));
            row.setField(at + 1, random.nextInt(100));
            row.setField(at + 2, random.nextInt(10) == 0 ? null : random.nextInt());
            row.setField(at + 3, random.nextDouble());
            row.setField(at + 4, random.nextBoolean());
            row.setField(at + 5, 20_000 + random.nextInt(365));
            row.setField(at + 6, TimestampData.fromEpochMillis(1_767_225_600_000L + random.nextInt(1 << 30)));
            row.setField(at + 7, DecimalData.fromUnscaledLong(random.nextInt(1_000_000), 12, 2));
            row.setField(at + 8, StringData.fromString("status-" + random.nextInt(5)));
            row.setField(at + 9, StringData.fromString("city-" + random.nextInt(2_000)));
            row.setField(at + 10, StringData.fromString("note " + Long.toHexString(random.nextLong())));
        }
        return row;
    }

    /** Touches every field. The sum over all rows is a table's checksum. */
    public long hash(RowData row) {
        long hash = stringKey ? Arrays.hashCode(row.getString(0).toBytes()) : row.getLong(0);
        for (int at = 1; at < blocks * BLOCK; at += BLOCK) {
            hash = hash * PRIME + row.getLong(at);
            hash = hash * PRIME + row.getInt(at + 1);
            hash = hash * PRIME + (row.isNullAt(at + 2) ? 0 : row.getInt(at + 2));
            hash = hash * PRIME + Double.doubleToRawLongBits(row.getDouble(at + 3));
            hash = hash * PRIME + (row.getBoolean(at + 4) ? 1 : 0);
            hash = hash * PRIME + row.getInt(at + 5);
            hash = hash * PRIME + row.getTimestamp(at + 6, 6).getMillisecond();
            hash = hash * PRIME + row.getDecimal(at + 7, 12, 2).toUnscaledLong();
            for (int text = 8; text < BLOCK; text++) {
                hash = hash * PRIME + Arrays.hashCode(row.getString(at + text).toBytes());
            }
        }
        return hash ^ (hash >>> 29);
    }
}
