package dev.lakeferry.source.internal.format;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.LongFunction;
import org.apache.iceberg.parquet.ColumnIterator;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.parquet.ParquetValueReaders;
import org.apache.iceberg.types.Type;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntervalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Parquet leaf column one value at a time, as what the file means by it. Whether that fits the table's type is
 * left to {@code FlinkValues}, which sees only the wanted rows.
 */
final class ParquetLeaves {
    private static final long JULIAN_DAY_OF_1970 = 2_440_588;
    private static final long SECONDS_PER_DAY = 86_400;

    private ParquetLeaves() {}

    /** Null if the file's type stands for none of Iceberg's. */
    static @Nullable ParquetValueReader<?> reader(ColumnDescriptor stored, Type type) {
        LogicalTypeAnnotation annotation = stored.getPrimitiveType().getLogicalTypeAnnotation();
        PrimitiveTypeName physical = stored.getPrimitiveType().getPrimitiveTypeName();
        if (annotation instanceof DecimalLogicalTypeAnnotation) {
            return ParquetValueReaders.bigDecimals(stored);
        } else if (annotation instanceof UUIDLogicalTypeAnnotation) {
            return ParquetValueReaders.uuids(stored);
        } else if (annotation instanceof DateLogicalTypeAnnotation) {
            return numbers(stored, StoredTimes.dates(type));
        } else if (annotation instanceof TimeLogicalTypeAnnotation time) {
            return numbers(stored, StoredTimes.times(unit(time.getUnit()), type));
        } else if (annotation instanceof TimestampLogicalTypeAnnotation timestamp) {
            return numbers(stored, StoredTimes.timestamps(unit(timestamp.getUnit()), type));
        } else if (annotation instanceof IntLogicalTypeAnnotation integer && !integer.isSigned()) {
            long mask = physical == PrimitiveTypeName.INT32 ? 0xFFFF_FFFFL : -1;
            return numbers(stored, bits -> unsigned(bits & mask, type));
        } else if (annotation instanceof Float16LogicalTypeAnnotation
                || annotation instanceof IntervalLogicalTypeAnnotation) {
            return null;
        }
        return switch (physical) {
            case BOOLEAN, INT32, INT64, FLOAT, DOUBLE -> ParquetValueReaders.unboxed(stored);
            // Text too, since making a String would alter bytes that are not UTF-8.
            case BINARY, FIXED_LEN_BYTE_ARRAY ->
                new Leaf(stored, column -> column.nextBinary().toByteBuffer());
            case INT96 -> new Leaf(stored, column -> int96(column.nextBinary()));
        };
    }

    /** Reads no value, only past the levels of one struct, which is what tells whether that struct is null. */
    static ParquetValueReader<?> skipping(ColumnDescriptor stored, int repetitionLevel) {
        return new Leaf(stored, column -> {
            do {
                column.nextNull();
            } while (column.currentRepetitionLevel() > repetitionLevel);
            return null;
        });
    }

    private static Leaf numbers(ColumnDescriptor stored, LongFunction<Object> value) {
        return stored.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.INT32
                ? new Leaf(stored, column -> value.apply(column.nextInteger()))
                : new Leaf(stored, column -> value.apply(column.nextLong()));
    }

    /** In the class of the table's type if it fits there, and else as a number that no such type takes. */
    private static Object unsigned(long bits, Type type) {
        if (bits >= 0 && type.typeId() == Type.TypeID.LONG) {
            return bits;
        } else if (bits >= 0 && bits <= Integer.MAX_VALUE && type.typeId() == Type.TypeID.INTEGER) {
            return (int) bits;
        }
        return new BigDecimal(new BigInteger(Long.toUnsignedString(bits)));
    }

    private static Instant int96(Binary value) {
        ByteBuffer bytes = value.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        long nanosOfDay = bytes.getLong();
        return Instant.ofEpochSecond((bytes.getInt() - JULIAN_DAY_OF_1970) * SECONDS_PER_DAY, nanosOfDay);
    }

    private static ChronoUnit unit(LogicalTypeAnnotation.TimeUnit unit) {
        return switch (unit) {
            case MILLIS -> ChronoUnit.MILLIS;
            case MICROS -> ChronoUnit.MICROS;
            case NANOS -> ChronoUnit.NANOS;
        };
    }

    private interface Next {
        @Nullable
        Object from(ColumnIterator<?> column);
    }

    private static final class Leaf extends ParquetValueReaders.PrimitiveReader<Object> {
        private final Next next;

        Leaf(ColumnDescriptor stored, Next next) {
            super(stored);
            this.next = next;
        }

        @Override
        public @Nullable Object read(Object reuse) {
            return next.from(column);
        }
    }
}
