package dev.lakeferry.source.internal.format;

import static org.apache.iceberg.types.Types.NestedField.optional;

import dev.lakeferry.source.internal.type.ColumnException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Decides where each projected field of one file comes from: the partition, the file, the field's initial default, or
 * nowhere. The formats' readers are asked only for what the file holds, so that all three formats follow the same rules.
 * Not thread-safe.
 */
final class FieldBinding {
    private static final int BYTES_PER_VALUE = 16;

    private final Projection projection;
    private final Map<Integer, ?> constants;
    private final Set<Integer> idsInFile;
    private long bytesMade;

    /** Takes one field, as a Flink value, from a record that was read. */
    interface Getter {
        @Nullable
        Object get(Record record);
    }

    FieldBinding(Projection projection, Map<Integer, ?> constants, Set<Integer> idsInFile) {
        this.projection = projection;
        this.constants = constants;
        this.idsInFile = idsInFile;
    }

    /** Whether the field's values come from the file. */
    boolean isStored(NestedField field) {
        return isInFile(field) && !constants.containsKey(field.fieldId());
    }

    /** The Flink value that a field which is not stored has in every row. */
    @Nullable
    Object constant(NestedField field) {
        boolean partition = constants.containsKey(field.fieldId());
        Object value = partition ? constants.get(field.fieldId()) : field.initialDefault();
        if (value == null && !partition && field.isRequired()) {
            throw new ColumnException(nameOf(field), "it is required and has no default, but a file lacks it");
        }
        return value == null
                ? null
                : FlinkValues.of(field.type(), projection.time(), nameOf(field)).apply(value);
    }

    /** The schema of the records to read for the stored ones among these top-level fields. */
    Schema readSchema(List<NestedField> fields) {
        return readSchema(fields, NestedField::type);
    }

    /** The same, with each field that is not nested in the type that {@code leaves} gives it. */
    Schema readSchema(List<NestedField> fields, Function<NestedField, Type> leaves) {
        return new Schema(fields.stream()
                .filter(this::isStored)
                .map(field -> toRead(field, leaves))
                .toList());
    }

    /** What to throw for a field that the file holds in a type which has nothing in common with the table's. */
    ColumnException storedAs(NestedField field, String stored) {
        return ColumnException.holding(nameOf(field), projection.schema().findType(field.fieldId()), stored);
    }

    /** Makes whole rows of records of {@code readSchema}. */
    Function<Record, RowData> rows(Schema readSchema) {
        return struct(projection.schema().asStruct(), readSchema.asStruct());
    }

    /** Takes {@code field} from records of the type {@code read}. */
    Getter getter(NestedField field, StructType read) {
        if (!isStored(field)) {
            Object constant = constant(field);
            return constant instanceof byte[] bytes ? record -> bytes.clone() : record -> constant;
        }
        NestedField readField = read.field(field.fieldId());
        int position = read.fields().indexOf(readField);
        UnaryOperator<Object> convert = converter(field, readField.type());
        return record -> convert(convert, record.get(position));
    }

    /** Roughly how much memory all the values converted so far take. */
    long bytesMade() {
        return bytesMade;
    }

    String nameOf(NestedField field) {
        return projection.schema().findColumnName(field.fieldId());
    }

    boolean isInFile(NestedField field) {
        return idsInFile.contains(field.fieldId()) && field.type().typeId() != Type.TypeID.UNKNOWN;
    }

    /** A missing field stays as a placeholder, so that a struct with no other field still tells whether it is null. */
    private NestedField toRead(NestedField field, Function<NestedField, Type> leaves) {
        return optional(
                field.fieldId(), field.name(), isInFile(field) ? typeToRead(field, leaves) : Types.IntegerType.get());
    }

    private Type typeToRead(NestedField field, Function<NestedField, Type> leaves) {
        if (field.type() instanceof Types.ListType list) {
            return Types.ListType.ofOptional(
                    list.elementId(), typeToRead(list.fields().get(0), leaves));
        } else if (field.type() instanceof Types.MapType map) {
            return Types.MapType.ofOptional(
                    map.keyId(),
                    map.valueId(),
                    typeToRead(map.fields().get(0), leaves),
                    typeToRead(map.fields().get(1), leaves));
        } else if (field.type() instanceof StructType struct) {
            return StructType.of(
                    struct.fields().stream().map(inner -> toRead(inner, leaves)).toList());
        }
        return leaves.apply(field);
    }

    private UnaryOperator<Object> converter(NestedField field, Type read) {
        if (field.type() instanceof Types.ListType list) {
            return list(list.fields().get(0), read.asListType().elementType());
        } else if (field.type() instanceof Types.MapType map) {
            return map(map, read.asMapType());
        } else if (field.type() instanceof StructType struct) {
            Function<Record, RowData> rows = struct(struct, read.asStructType());
            return value -> rows.apply((Record) value);
        }
        return FlinkValues.of(field.type(), projection.time(), nameOf(field));
    }

    private Function<Record, RowData> struct(StructType struct, StructType read) {
        Getter[] getters =
                struct.fields().stream().map(field -> getter(field, read)).toArray(Getter[]::new);
        return record -> {
            var row = new GenericRowData(getters.length);
            for (int i = 0; i < getters.length; i++) {
                row.setField(i, getters[i].get(record));
            }
            return row;
        };
    }

    private UnaryOperator<Object> list(NestedField element, Type read) {
        UnaryOperator<Object> convert = converter(element, read);
        // Flink's converters cast the array itself to its element's class.
        Class<?> elementClass = FlinkValues.classOf(element.type(), projection.time(), nameOf(element));
        return value -> {
            List<?> list = (List<?>) value;
            @Nullable Object[] array = (Object[]) Array.newInstance(elementClass, list.size());
            for (int i = 0; i < array.length; i++) {
                array[i] = convert(convert, list.get(i));
            }
            return new GenericArrayData(array);
        };
    }

    private UnaryOperator<Object> map(Types.MapType type, Types.MapType read) {
        UnaryOperator<Object> keys = converter(type.fields().get(0), read.keyType());
        UnaryOperator<Object> values = converter(type.fields().get(1), read.valueType());
        return map -> {
            Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
            ((Map<?, ?>) map).forEach((key, value) -> entries.put(convert(keys, key), convert(values, value)));
            return new GenericMapData(entries);
        };
    }

    private @Nullable Object convert(UnaryOperator<Object> convert, @Nullable Object value) {
        bytesMade += BYTES_PER_VALUE;
        if (value instanceof String text) {
            bytesMade += text.length();
        } else if (value instanceof ByteBuffer buffer) {
            bytesMade += buffer.remaining();
        } else if (value instanceof byte[] bytes) {
            bytesMade += bytes.length;
        } else if (value instanceof Variant variant) {
            bytesMade += variant.value().sizeInBytes() + variant.metadata().sizeInBytes();
        }
        return value == null ? null : convert.apply(value);
    }
}
