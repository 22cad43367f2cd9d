package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.internal.type.FlinkVariants;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TimeMapping;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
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
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final Instant FIRST_MICRO = Instant.EPOCH.plus(Long.MIN_VALUE, ChronoUnit.MICROS);
    private static final Instant LAST_MICRO = Instant.EPOCH.plus(Long.MAX_VALUE, ChronoUnit.MICROS);
    private static final Instant FIRST_NANO = Instant.EPOCH.plusNanos(Long.MIN_VALUE);
    private static final Instant LAST_NANO = Instant.EPOCH.plusNanos(Long.MAX_VALUE);

    private FlinkValues() {}

    /**
     * Converts non-null values of a type that is not nested. A value may be in Iceberg's generic or internal form, and
     * of a type that has since been promoted to {@code type}. Text may come as bytes, a time as a {@link Duration} and a
     * timestamp as an {@link Instant}. The result shares no memory with it.
     */
    public static UnaryOperator<Object> of(Type type, TimeMapping time, String column) {
        UnaryOperator<Object> convert = converter(type, time, column);
        return value -> {
            try {
                return convert.apply(value);
            } catch (ClassCastException e) {
                ColumnException error = ColumnException.holding(column, type, describe(value));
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
        if (micros < 0 || micros >= MICROS_PER_DAY) {
            throw new ColumnException(
                    column,
                    "a time of %s microseconds lies outside the day, which Flink's TIME cannot hold".formatted(micros),
                    "Read times as BIGINT microseconds with timeAsMicros() or --time-as-micros.");
        } else if (micros % 1000 != 0) {
            throw new ColumnException(
                    column,
                    "the time %s has digits below a millisecond, which Flink's TIME cannot hold"
                            .formatted(DateTimeUtil.timeFromMicros(micros)),
                    "Read times as BIGINT microseconds with timeAsMicros() or --time-as-micros.");
        }
        return (int) (micros / 1000);
    }

    /** A timestamp that a file holds in milliseconds, in the unit of Iceberg's. */
    public static long microsOfMillis(long millis, String column) {
        if (millis > Long.MAX_VALUE / 1000 || millis < Long.MIN_VALUE / 1000) {
            throw outOfRange(Instant.ofEpochMilli(millis), Types.TimestampType.withoutZone(), column);
        }
        return millis * 1000;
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
                        ? value -> microsOfDay(value, column)
                        : value -> millisOfDay(microsOfDay(value, column), column);
            case TIMESTAMP ->
                value -> value instanceof Long micros
                        ? timestampOfMicros(micros)
                        : wholeMicros(timestamp(value, FIRST_MICRO, LAST_MICRO, type, column), column);
            case TIMESTAMP_NANO ->
                value -> value instanceof Long nanos
                        ? timestampOfNanos(nanos)
                        : timestamp(value, FIRST_NANO, LAST_NANO, type, column);
            case STRING ->
                value -> StringData.fromBytes(
                        value instanceof CharSequence text
                                ? text.toString().getBytes(StandardCharsets.UTF_8)
                                : copy(value));
            case UUID -> value -> ofLength(bytes(value), 16, type, column);
            case FIXED -> value -> ofLength(bytes(value), ((Types.FixedType) type).length(), type, column);
            case BINARY, GEOMETRY, GEOGRAPHY -> FlinkValues::bytes;
            case DECIMAL -> value -> decimal((BigDecimal) value, (Types.DecimalType) type, column);
            case VARIANT -> value -> FlinkVariants.toFlink((Variant) value, column);
            case UNKNOWN, STRUCT, LIST, MAP -> throw new ColumnException(column, "a " + type + " has no single value");
        };
    }

    private static String describe(Object value) {
        if (value instanceof ByteBuffer || value instanceof byte[] || value instanceof CharSequence) {
            return "text or bytes";
        }
        return value instanceof Number || value instanceof Temporal
                ? value.toString()
                : "a " + value.getClass().getSimpleName();
    }

    private static long microsOfDay(Object value, String column) {
        if (!(value instanceof Duration time)) {
            return value instanceof LocalTime time ? DateTimeUtil.microsFromTime(time) : (Long) value;
        } else if (time.getNano() % 1000 != 0) {
            throw ColumnException.holding(
                    column, Types.TimeType.get(), LocalTime.MIDNIGHT.plus(time) + ", which is finer than microseconds");
        }
        return time.getSeconds() * 1_000_000 + time.getNano() / 1000;
    }

    /** A value with or without a zone may stand for either type: INT96, for one, does not say which it is. */
    private static TimestampData timestamp(Object value, Instant first, Instant last, Type type, String column) {
        Instant instant;
        if (value instanceof OffsetDateTime zoned) {
            instant = zoned.toInstant();
        } else if (value instanceof LocalDateTime local) {
            instant = local.toInstant(ZoneOffset.UTC);
        } else if (value instanceof LocalDate date) {
            instant = date.atStartOfDay().toInstant(ZoneOffset.UTC);
        } else {
            instant = (Instant) value;
        }
        if (instant.isBefore(first) || instant.isAfter(last)) {
            throw outOfRange(instant, type, column);
        }
        return TimestampData.fromInstant(instant);
    }

    private static ColumnException outOfRange(Instant instant, Type type, String column) {
        return ColumnException.holding(column, type, instant + ", which is outside that type's range");
    }

    private static TimestampData wholeMicros(TimestampData timestamp, String column) {
        if (timestamp.getNanoOfMillisecond() % 1000 != 0) {
            throw new ColumnException(
                    column, "the file holds %s, which is finer than the column's microseconds".formatted(timestamp));
        }
        return timestamp;
    }

    private static byte[] ofLength(byte[] bytes, int length, Type type, String column) {
        if (bytes.length != length) {
            throw ColumnException.holding(column, type, "a value of %s bytes".formatted(bytes.length));
        }
        return bytes;
    }

    private static byte[] bytes(Object value) {
        return value instanceof UUID uuid ? UUIDUtil.convert(uuid) : copy(value);
    }

    private static byte[] copy(Object value) {
        ByteBuffer buffer = value instanceof byte[] array ? ByteBuffer.wrap(array) : (ByteBuffer) value;
        byte[] copy = new byte[buffer.remaining()];
        buffer.get(buffer.position(), copy);
        return copy;
    }
}
