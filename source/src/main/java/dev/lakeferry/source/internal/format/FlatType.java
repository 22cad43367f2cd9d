package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.model.TimeMapping;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** A pairing of a Parquet column with an Iceberg type that the vectorised reader knows, and how to get its values. */
sealed interface FlatType {
    /** Whether the file's statistics, dictionary and Bloom filter are about the very values that Iceberg compares. */
    boolean prunable();

    /**
     * Values that a {@link ColumnValues} holds as longs.
     *
     * @param adjust makes the column's number of the file's, and zero of zero; null if they are the same
     */
    record Numbers(@Nullable LongUnaryOperator adjust, boolean nanos, boolean prunable) implements FlatType {}

    /**
     * Values that are stored as bytes, with a way to cut them out of any array that will not change.
     *
     * @param text whether they are strings, which a {@link ColumnValues} can hold as their places in the array
     */
    record Bytes(Function<byte[], Cutter> cutter, boolean text, boolean prunable) implements FlatType {}

    /** Makes a Flink value of part of an array. */
    interface Cutter {
        Object cut(int offset, int length);
    }

    /** Null for any other pairing, which is left to {@link ParquetLeaves}. */
    static @Nullable FlatType of(Type type, PrimitiveType stored, TimeMapping time, String column) {
        LogicalTypeAnnotation annotation = stored.getLogicalTypeAnnotation();
        if (type instanceof Types.DecimalType decimal) {
            return decimal(decimal, stored, column);
        }
        Type.TypeID id = type.typeId();
        boolean bare = annotation == null;
        return switch (stored.getPrimitiveTypeName()) {
            case BOOLEAN -> asStoredIf(bare && id == Type.TypeID.BOOLEAN);
            case INT32 -> int32(id, annotation);
            case INT64 -> int64(id, annotation, time, column);
            case FLOAT ->
                bare && id == Type.TypeID.DOUBLE
                        ? adjusted(bits -> Double.doubleToRawLongBits(Float.intBitsToFloat((int) bits)))
                        : asStoredIf(bare && id == Type.TypeID.FLOAT);
            case DOUBLE -> asStoredIf(bare && id == Type.TypeID.DOUBLE);
            case BINARY -> {
                boolean text = LogicalTypeAnnotation.stringType().equals(annotation);
                if (id == Type.TypeID.STRING && (text || bare)) {
                    yield new Bytes(FlatType::strings, true, text);
                }
                if (id == Type.TypeID.BINARY && text) {
                    yield new Bytes(FlatType::copies, false, false);
                }
                yield copiedIf(bare && id == Type.TypeID.BINARY);
            }
            case FIXED_LEN_BYTE_ARRAY ->
                id == Type.TypeID.UUID
                        ? copiedIf(stored.getTypeLength() == 16)
                        : copiedIf(bare && type.equals(Types.FixedType.ofLength(stored.getTypeLength())));
            case INT96 -> null;
        };
    }

    private static @Nullable FlatType int32(Type.TypeID id, @Nullable LogicalTypeAnnotation annotation) {
        if (id == Type.TypeID.DATE) {
            return asStoredIf(LogicalTypeAnnotation.dateType().equals(annotation));
        } else if (id == Type.TypeID.LONG
                && LogicalTypeAnnotation.intType(32, false).equals(annotation)) {
            return adjusted(bits -> bits & 0xFFFF_FFFFL);
        }
        return asStoredIf((id == Type.TypeID.INTEGER || id == Type.TypeID.LONG) && isSigned(annotation));
    }

    private static @Nullable FlatType int64(
            Type.TypeID id, @Nullable LogicalTypeAnnotation annotation, TimeMapping time, String column) {
        if (annotation instanceof TimestampLogicalTypeAnnotation timestamp) {
            return switch (timestamp.getUnit()) {
                case MILLIS ->
                    id == Type.TypeID.TIMESTAMP ? adjusted(millis -> FlinkValues.microsOfMillis(millis, column)) : null;
                case MICROS -> asStoredIf(id == Type.TypeID.TIMESTAMP);
                case NANOS -> id == Type.TypeID.TIMESTAMP_NANO ? new Numbers(null, true, true) : null;
            };
        } else if (id == Type.TypeID.TIME
                && annotation instanceof TimeLogicalTypeAnnotation ofDay
                && ofDay.getUnit() == TimeUnit.MICROS) {
            return new Numbers(
                    time == TimeMapping.MICROS ? null : micros -> FlinkValues.millisOfDay(micros, column), false, true);
        }
        return asStoredIf(id == Type.TypeID.LONG && isSigned(annotation));
    }

    private static @Nullable FlatType decimal(Types.DecimalType type, PrimitiveType stored, String column) {
        if (!(stored.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation decimal)
                || decimal.getScale() != type.scale()
                || decimal.getPrecision() > type.precision()) {
            return null;
        }
        return switch (stored.getPrimitiveTypeName()) {
            case INT32, INT64 -> asStoredIf(true);
            default ->
                new Bytes(
                        array -> (offset, length) -> FlinkValues.decimal(
                                new BigDecimal(new BigInteger(array, offset, length), type.scale()), type, column),
                        false,
                        false);
        };
    }

    static boolean isSigned(@Nullable LogicalTypeAnnotation annotation) {
        return annotation == null || (annotation instanceof IntLogicalTypeAnnotation integer && integer.isSigned());
    }

    private static @Nullable FlatType asStoredIf(boolean matches) {
        return matches ? new Numbers(null, false, true) : null;
    }

    private static FlatType adjusted(LongUnaryOperator adjust) {
        return new Numbers(adjust, false, false);
    }

    private static @Nullable FlatType copiedIf(boolean matches) {
        return matches ? new Bytes(FlatType::copies, false, true) : null;
    }

    private static Cutter copies(byte[] array) {
        return (offset, length) -> Arrays.copyOfRange(array, offset, offset + length);
    }

    private static Cutter strings(byte[] array) {
        MemorySegment[] segments = {MemorySegmentFactory.wrap(array)};
        return (offset, length) -> BinaryStringData.fromAddress(segments, offset, length);
    }
}
