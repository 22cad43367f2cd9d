package dev.lakeferry.source.engine;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.format.FlinkValues;
import dev.lakeferry.source.model.TimeMapping;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Makes Flink rows of the records that {@link GenericFiles} gives. Fields match by id, so the wanted ones may be fewer,
 * have other names, or have the narrower types that they had when they were synced.
 */
final class GenericRows {
    private GenericRows() {}

    static Function<Record, RowData> converter(Types.StructType read, Types.StructType wanted, TimeMapping time) {
        List<Function<Record, @Nullable Object>> getters = new ArrayList<>();
        for (Types.NestedField field : wanted.fields()) {
            Types.NestedField found = read.field(field.fieldId());
            if (found == null) {
                throw new Refusal(
                        "Cannot verify independently: no schema of the source has the field '%s' beside the others. Run verify without --independent."
                                .formatted(field.name()));
            }
            int position = read.fields().indexOf(found);
            UnaryOperator<Object> convert = converter(found.type(), field, time);
            getters.add(record -> orNull(convert, record.get(position)));
        }
        return record -> {
            var row = new GenericRowData(getters.size());
            for (int i = 0; i < getters.size(); i++) {
                row.setField(i, getters.get(i).apply(record));
            }
            return row;
        };
    }

    private static UnaryOperator<Object> converter(Type read, Types.NestedField field, TimeMapping time) {
        Type type = field.type();
        return switch (type.typeId()) {
            case BOOLEAN, LONG, DOUBLE, UNKNOWN -> value -> value;
            case INTEGER -> value -> Math.toIntExact(((Number) value).longValue());
            case FLOAT -> value -> ((Number) value).floatValue();
            case DATE -> {
                TimeUnit unit = read instanceof Types.TimestampNanoType ? TimeUnit.NANOSECONDS : TimeUnit.MICROSECONDS;
                yield value -> value instanceof Long moment ? (Object) Math.toIntExact(unit.toDays(moment)) : value;
            }
            case TIME ->
                time == TimeMapping.MICROS
                        ? value -> value
                        : value -> FlinkValues.millisOfDay((Long) value, field.name());
            case TIMESTAMP -> value -> TimestampData.fromLocalDateTime(DateTimeUtil.timestampFromMicros((Long) value));
            case TIMESTAMP_NANO ->
                value -> TimestampData.fromLocalDateTime(DateTimeUtil.timestampFromNanos((Long) value));
            case STRING -> value -> StringData.fromString((String) value);
            case UUID -> value -> UUIDUtil.convert((UUID) value);
            case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> value -> ByteBuffers.toByteArray((ByteBuffer) value);
            case DECIMAL -> value -> FlinkValues.decimal((BigDecimal) value, (Types.DecimalType) type, field.name());
            // A copy of its bytes, into a class that not every Flink has.
            case VARIANT -> FlinkValues.of(type, time, field.name());
            case STRUCT -> {
                Function<Record, RowData> struct = converter(read.asStructType(), type.asStructType(), time);
                yield value -> struct.apply((Record) value);
            }
            case LIST -> {
                UnaryOperator<Object> elements = part(read, type, 0, time);
                yield value -> new GenericArrayData(((List<?>) value)
                        .stream().map(element -> orNull(elements, element)).toArray());
            }
            case MAP -> {
                UnaryOperator<Object> keys = part(read, type, 0, time);
                UnaryOperator<Object> values = part(read, type, 1, time);
                yield value -> {
                    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                    ((Map<?, ?>) value).forEach((key, entry) -> map.put(orNull(keys, key), orNull(values, entry)));
                    return new GenericMapData(map);
                };
            }
        };
    }

    private static UnaryOperator<Object> part(Type read, Type wanted, int index, TimeMapping time) {
        return converter(
                read.asNestedType().fields().get(index).type(),
                wanted.asNestedType().fields().get(index),
                time);
    }

    private static @Nullable Object orNull(UnaryOperator<Object> convert, @Nullable Object value) {
        return value == null ? null : convert.apply(value);
    }
}
