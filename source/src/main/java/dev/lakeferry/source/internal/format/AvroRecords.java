package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.Decoder;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.avro.ValueReader;
import org.apache.iceberg.avro.ValueReaders;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Builds the record reader of one Avro file for {@link AvroRows}, out of Iceberg's value readers. Iceberg's own builder
 * knows only the types that Iceberg writes, and fails on others even in fields that it skips.
 */
final class AvroRecords {
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final FieldBinding binding;

    AvroRecords(FieldBinding binding) {
        this.binding = binding;
    }

    /** {@code stored} has field ids, and {@code struct} is part of the binding's read schema. */
    ValueReader<Record> struct(Schema stored, StructType struct) {
        List<Schema.Field> fields = stored.getFields();
        int[] positions = new int[fields.size()];
        ValueReader<?>[] readers = new ValueReader<?>[fields.size()];
        for (int i = 0; i < positions.length; i++) {
            Schema.Field field = fields.get(i);
            NestedField read = field.getObjectProp(AvroSchemaUtil.FIELD_ID_PROP) == null
                    ? null
                    : struct.field(AvroSchemaUtil.getFieldId(field));
            positions[i] = -1;
            if (read != null && binding.isStored(read)) {
                positions[i] = struct.fields().indexOf(read);
                readers[i] = value(field.schema(), read);
            }
        }
        Record empty = GenericRecord.create(struct);
        return (decoder, reuse) -> {
            Record record = empty.copy();
            for (int i = 0; i < positions.length; i++) {
                if (positions[i] < 0) {
                    GenericDatumReader.skip(fields.get(i).schema(), decoder);
                } else {
                    record.set(positions[i], readers[i].read(decoder, null));
                }
            }
            return record;
        };
    }

    private ValueReader<?> value(Schema stored, NestedField field) {
        Type type = field.type();
        ValueReader<?> reader =
                switch (stored.getType()) {
                    case NULL -> ValueReaders.nulls();
                    case UNION ->
                        ValueReaders.union(stored.getTypes().stream()
                                .<ValueReader<?>>map(option -> value(option, field))
                                .toList());
                    case RECORD -> {
                        if (type instanceof StructType struct) {
                            yield struct(stored, struct);
                        }
                        yield type.isVariantType() && isVariant(stored) ? ValueReaders.variants() : null;
                    }
                    case ARRAY -> array(stored.getElementType(), type);
                    case MAP ->
                        type instanceof Types.MapType map
                                ? ValueReaders.map(
                                        ValueReaders.byteBuffers(),
                                        value(
                                                stored.getValueType(),
                                                map.fields().get(1)))
                                : null;
                    default -> type.isPrimitiveType() ? leaf(stored, type) : null;
                };
        if (reader == null) {
            throw binding.storedAs(field, "Avro's " + stored.getType().getName());
        }
        return reader;
    }

    private static boolean isVariant(Schema record) {
        return record.getFields().stream().map(Schema.Field::name).toList().equals(List.of("metadata", "value"));
    }

    /** Avro's own maps have only text for keys, so other maps are arrays of pairs. */
    private @Nullable ValueReader<?> array(Schema element, Type type) {
        if (type instanceof Types.ListType list) {
            return ValueReaders.array(value(element, list.fields().get(0)));
        } else if (type instanceof Types.MapType map && AvroSchemaUtil.isKeyValueSchema(element)) {
            return ValueReaders.arrayMap(
                    value(element.getFields().get(0).schema(), map.fields().get(0)),
                    value(element.getFields().get(1).schema(), map.fields().get(1)));
        }
        return null;
    }

    private static @Nullable ValueReader<?> leaf(Schema stored, Type type) {
        if (stored.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            return ValueReaders.decimal(ValueReaders.decimalBytesReader(stored), decimal.getScale());
        }
        String logical = Objects.toString(stored.getProp(LogicalType.LOGICAL_TYPE_PROP), "");
        return switch (stored.getType()) {
            case BOOLEAN -> ValueReaders.booleans();
            case FLOAT -> ValueReaders.floats();
            case DOUBLE -> ValueReaders.doubles();
            case INT -> logical.isEmpty() ? ValueReaders.ints() : times(logical, type);
            case LONG -> logical.isEmpty() ? ValueReaders.longs() : times(logical, type);
            case ENUM -> ValueReaders.enums(stored.getEnumSymbols());
            case FIXED -> logical.equals("uuid") ? ValueReaders.uuids() : ValueReaders.fixed(stored.getFixedSize());
            // Text as bytes, since making a String would alter bytes that are not UTF-8.
            default ->
                logical.equals("uuid") && type.typeId() == Type.TypeID.UUID
                        ? (decoder, reuse) -> uuidOfText(decoder)
                        : ValueReaders.byteBuffers();
        };
    }

    private static @Nullable ValueReader<?> times(String logical, Type type) {
        LongFunction<Object> value =
                switch (logical) {
                    case "date" -> StoredTimes.dates(type);
                    case "time-millis" -> StoredTimes.times(ChronoUnit.MILLIS, type);
                    case "time-micros" -> StoredTimes.times(ChronoUnit.MICROS, type);
                    case "timestamp-millis", "local-timestamp-millis" ->
                        StoredTimes.timestamps(ChronoUnit.MILLIS, type);
                    case "timestamp-micros", "local-timestamp-micros" ->
                        StoredTimes.timestamps(ChronoUnit.MICROS, type);
                    case "timestamp-nanos", "local-timestamp-nanos" -> StoredTimes.timestamps(ChronoUnit.NANOS, type);
                    default -> null;
                };
        // Avro writes an int as it does a long.
        return value == null ? null : (decoder, reuse) -> value.apply(decoder.readLong());
    }

    /** Text that is no UUID stays text, which the column then refuses. */
    private static Object uuidOfText(Decoder decoder) throws IOException {
        ByteBuffer bytes = decoder.readBytes(null);
        String text = StandardCharsets.UTF_8.decode(bytes).toString();
        return UUID_TEXT.matcher(text).matches() ? UUID.fromString(text) : text;
    }
}
