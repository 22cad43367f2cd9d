package dev.lakeferry.source.internal.type;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.iceberg.variants.Variant;

/** Turns Iceberg's values into Flink's, exactly or not at all. */
@Internal
public final class FlinkValues {
    private FlinkValues() {}

    /**
     * Converts non-null values of a type that is not nested. A value may be in Iceberg's generic or internal form, and
     * of a type that has since been promoted to {@code type}. The result shares no memory with it.
     */
    public static UnaryOperator<Object> of(Type type, TimeMapping time, String column) {
        UnaryOperator<Object> convert = converter(type, time, column);
        return value -> {
            try {
                return convert.apply(value);
            } catch (ClassCastException e) {
                var error = new ColumnException(
                        column,
                        "it is a %s, but a file holds a %s"
                                .formatted(type, value.getClass().getSimpleName()));
                error.initCause(e);
                throw error;
            }
        };
    }

    /** The class of Flink's values for {@code type}. */
    public static Class<?> classOf(Type type, TimeMapping time, String column) {
        return LogicalTypeUtils.toInternalConversionClass(FlinkTypes.type(type, time, column));
    }

    /** A time as Flink's TIME holds it. */
    public static int millisOfDay(long micros, String column) {
        if (micros % 1000 != 0) {
            throw new ColumnException(
                    column,
                    "the time %s has digits below a millisecond, which Flink's TIME cannot hold"
                            .formatted(DateTimeUtil.timeFromMicros(micros)),
                    "Read times as BIGINT microseconds with timeAsMicros() or --time-as-micros.");
        }
        return Math.toIntExact(micros / 1000);
    }

    public static TimestampData timestampOfMicros(long micros) {
        return TimestampData.fromEpochMillis(Math.floorDiv(micros, 1000), Math.floorMod(micros, 1000) * 1000);
    }

    public static TimestampData timestampOfNanos(long nanos) {
        return TimestampData.fromEpochMillis(Math.floorDiv(nanos, 1_000_000), Math.floorMod(nanos, 1_000_000));
    }

    public static DecimalData decimal(BigDecimal value, Types.DecimalType type, String column) {
        DecimalData decimal = DecimalData.fromBigDecimal(value, type.precision(), type.scale());
        if (decimal == null || (value.scale() > type.scale() && value.compareTo(decimal.toBigDecimal()) != 0)) {
            throw new ColumnException(column, "the value %s does not fit %s".formatted(value.toPlainString(), type));
        }
        return decimal;
    }

    private static UnaryOperator<Object> converter(Type type, TimeMapping time, String column) {
        return switch (type.typeId()) {
            case BOOLEAN -> Boolean.class::cast;
            case INTEGER -> Integer.class::cast;
            case LONG -> value -> value instanceof Integer narrow ? Long.valueOf(narrow) : (Long) value;
            case FLOAT -> Float.class::cast;
            case DOUBLE -> value -> value instanceof Float narrow ? Double.valueOf(narrow) : (Double) value;
            case DATE -> value -> value instanceof LocalDate date ? DateTimeUtil.daysFromDate(date) : (Integer) value;
            case TIME ->
                time == TimeMapping.MICROS
                        ? FlinkValues::microsOfDay
                        : value -> millisOfDay(microsOfDay(value), column);
            case TIMESTAMP ->
                value -> value instanceof Long micros
                        ? timestampOfMicros(micros)
                        : wholeMicros(timestamp(value), column);
            case TIMESTAMP_NANO -> value -> value instanceof Long nanos ? timestampOfNanos(nanos) : timestamp(value);
            case STRING ->
                value -> StringData.fromBytes(((CharSequence) value).toString().getBytes(StandardCharsets.UTF_8));
            case UUID, FIXED, BINARY, GEOMETRY, GEOGRAPHY -> FlinkValues::bytes;
            case DECIMAL -> value -> decimal((BigDecimal) value, (Types.DecimalType) type, column);
            case VARIANT -> value -> FlinkVariants.toFlink((Variant) value, column);
            case UNKNOWN, STRUCT, LIST, MAP -> throw new ColumnException(column, "a " + type + " has no single value");
        };
    }

    private static long microsOfDay(Object value) {
        return value instanceof LocalTime time ? DateTimeUtil.microsFromTime(time) : (Long) value;
    }

    /** Either form may stand for either type: INT96, for one, is always read with an offset. */
    private static TimestampData timestamp(Object value) {
        if (value instanceof OffsetDateTime instant) {
            return TimestampData.fromInstant(instant.toInstant());
        }
        return TimestampData.fromLocalDateTime(
                value instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) value);
    }

    private static TimestampData wholeMicros(TimestampData timestamp, String column) {
        if (timestamp.getNanoOfMillisecond() % 1000 != 0) {
            throw new ColumnException(
                    column, "a file holds %s, which is finer than the column's microseconds".formatted(timestamp));
        }
        return timestamp;
    }

    private static byte[] bytes(Object value) {
        if (value instanceof UUID uuid) {
            return UUIDUtil.convert(uuid);
        }
        ByteBuffer buffer = value instanceof byte[] array ? ByteBuffer.wrap(array) : (ByteBuffer) value;
        byte[] copy = new byte[buffer.remaining()];
        buffer.get(buffer.position(), copy);
        return copy;
    }
}
