package dev.lakeferry.source.internal.record;

import dev.lakeferry.source.internal.type.FlinkVariants;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TimeMapping;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Converts Flink's values into either of Iceberg's two representations, for {@link RowStruct} and {@link
 * RecordConverter}.
 */
enum IcebergValueModel {
    /** What expressions and partitions work on: numbers for dates and times, views for structs. */
    INTERNAL,
    /** What iceberg-data returns: {@code java.time} values and records, sharing nothing with the row. */
    GENERIC;

    /** Reads one field of a row. */
    interface Getter {
        @Nullable
        Object get(RowData row);
    }

    List<Getter> getters(StructType struct, TimeMapping time) {
        List<Getter> getters = new ArrayList<>();
        for (NestedField field : struct.fields()) {
            RowData.FieldGetter getter = RowData.createFieldGetter(FlinkTypes.type(field.type(), time), getters.size());
            UnaryOperator<Object> convert = converter(field.type(), time);
            getters.add(row -> orNull(convert, getter.getFieldOrNull(row)));
        }
        return List.copyOf(getters);
    }

    UnaryOperator<Object> converter(Type type, TimeMapping time) {
        return switch (type.typeId()) {
            case BOOLEAN, INTEGER, LONG, FLOAT, DOUBLE, UNKNOWN -> value -> value;
            case DATE -> inModel(type, value -> value);
            case TIME -> inModel(type, time == TimeMapping.MICROS ? value -> value : value -> (Integer) value * 1000L);
            case TIMESTAMP -> inModel(type, value -> count((TimestampData) value, 1000));
            case TIMESTAMP_NANO -> inModel(type, value -> count((TimestampData) value, 1_000_000));
            case STRING -> Object::toString;
            case UUID -> value -> UUIDUtil.convert((byte[]) value);
            case FIXED -> inModel(type, IcebergValueModel::buffer);
            case BINARY, GEOMETRY, GEOGRAPHY -> IcebergValueModel::buffer;
            case DECIMAL -> value -> ((DecimalData) value).toBigDecimal();
            case VARIANT -> FlinkVariants::toIceberg;
            case STRUCT -> struct(type.asStructType(), time);
            case LIST -> {
                var elements = elements(type.asListType().elementType(), time);
                yield value -> elements.apply((ArrayData) value);
            }
            case MAP -> map(type.asMapType(), time);
        };
    }

    private UnaryOperator<Object> inModel(Type type, UnaryOperator<Object> toInternal) {
        return this == INTERNAL
                ? toInternal
                : value -> GenericDataUtil.internalToGeneric(type, toInternal.apply(value));
    }

    private UnaryOperator<Object> struct(StructType struct, TimeMapping time) {
        List<Getter> getters = getters(struct, time);
        if (this == INTERNAL) {
            return value -> new RowStruct(getters).wrap((RowData) value);
        }
        GenericRecord empty = GenericRecord.create(struct);
        return value -> {
            GenericRecord record = empty.copy();
            for (int i = 0; i < getters.size(); i++) {
                record.set(i, getters.get(i).get((RowData) value));
            }
            return record;
        };
    }

    private UnaryOperator<Object> map(Types.MapType type, TimeMapping time) {
        var readKeys = elements(type.keyType(), time);
        var readValues = elements(type.valueType(), time);
        return value -> {
            List<?> keys = readKeys.apply(((MapData) value).keyArray());
            List<?> values = readValues.apply(((MapData) value).valueArray());
            Map<Object, Object> map = new LinkedHashMap<>();
            for (int i = 0; i < keys.size(); i++) {
                map.put(keys.get(i), values.get(i));
            }
            return map;
        };
    }

    private Function<ArrayData, List<?>> elements(Type type, TimeMapping time) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(FlinkTypes.type(type, time));
        UnaryOperator<Object> convert = converter(type, time);
        return array -> {
            List<@Nullable Object> list = new ArrayList<>(array.size());
            for (int i = 0; i < array.size(); i++) {
                list.add(orNull(convert, getter.getElementOrNull(array, i)));
            }
            return list;
        };
    }

    private static @Nullable Object orNull(UnaryOperator<Object> convert, @Nullable Object value) {
        return value == null ? null : convert.apply(value);
    }

    private static long count(TimestampData timestamp, int unitsPerMilli) {
        return timestamp.getMillisecond() * unitsPerMilli
                + timestamp.getNanoOfMillisecond() / (1_000_000 / unitsPerMilli);
    }

    private static ByteBuffer buffer(Object bytes) {
        return ByteBuffer.wrap(((byte[]) bytes).clone());
    }
}
