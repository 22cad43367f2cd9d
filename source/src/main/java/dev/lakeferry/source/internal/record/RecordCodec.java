package dev.lakeferry.source.internal.record;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/** The bytes of iceberg-data's values, given their type. State holds them, so the layout changes only with a version. */
final class RecordCodec {
    static final int VERSION = 1;

    private RecordCodec() {}

    static void writeRecord(StructType struct, Record record, DataOutputView out) throws IOException {
        List<NestedField> fields = struct.fields();
        if (record.size() != fields.size()) {
            throw new IllegalArgumentException(
                    "Cannot serialize a record of %s as %s. Give the stream the record's own type."
                            .formatted(record.struct(), struct));
        }
        for (int i = 0; i < fields.size(); i++) {
            NestedField field = fields.get(i);
            try {
                writeNullable(field.type(), record.get(i), out);
            } catch (ClassCastException e) {
                throw new IllegalArgumentException(
                        "Cannot serialize field '%s': its value is not of the class that iceberg-data uses for %s."
                                .formatted(field.name(), field.type()),
                        e);
            }
        }
    }

    static GenericRecord readRecord(StructType struct, DataInputView in) throws IOException {
        GenericRecord record = GenericRecord.create(struct);
        List<NestedField> fields = struct.fields();
        for (int i = 0; i < fields.size(); i++) {
            record.set(i, readNullable(fields.get(i).type(), in));
        }
        return record;
    }

    /** Shares only immutable values with the original. */
    static GenericRecord copy(Record record) {
        GenericRecord copy = GenericRecord.create(record.struct());
        for (int i = 0; i < record.size(); i++) {
            copy.set(i, copyValue(record.get(i)));
        }
        return copy;
    }

    /** Equal for two types whose values have the same bytes and meaning: names and comments play no part. */
    static String layout(Type type) {
        return type.isNestedType()
                ? type.asNestedType().fields().stream()
                        .map(field -> field.fieldId() + ":" + layout(field.type()))
                        .collect(Collectors.joining(",", type.typeId() + "<", ">"))
                : type.toString();
    }

    private static @Nullable Object copyValue(@Nullable Object value) {
        if (value instanceof Record record) {
            return copy(record);
        } else if (value instanceof List<?> list) {
            List<@Nullable Object> copy = new ArrayList<>(list.size());
            list.forEach(element -> copy.add(copyValue(element)));
            return copy;
        } else if (value instanceof Map<?, ?> map) {
            Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
            map.forEach((key, entry) -> copy.put(copyValue(key), copyValue(entry)));
            return copy;
        } else if (value instanceof ByteBuffer buffer) {
            return ByteBuffers.copy(buffer);
        }
        return value instanceof byte[] bytes ? bytes.clone() : value;
    }

    private static void writeNullable(Type type, @Nullable Object value, DataOutputView out) throws IOException {
        out.writeBoolean(value != null);
        if (value != null) {
            write(type, value, out);
        }
    }

    private static @Nullable Object readNullable(Type type, DataInputView in) throws IOException {
        return in.readBoolean() ? read(type, in) : null;
    }

    private static void write(Type type, Object value, DataOutputView out) throws IOException {
        switch (type.typeId()) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case INTEGER -> out.writeInt((Integer) value);
            case LONG -> out.writeLong((Long) value);
            case FLOAT -> out.writeFloat((Float) value);
            case DOUBLE -> out.writeDouble((Double) value);
            case DATE -> out.writeLong(((LocalDate) value).toEpochDay());
            case TIME -> out.writeLong(((LocalTime) value).toNanoOfDay());
            case TIMESTAMP, TIMESTAMP_NANO -> writeTimestamp(value, out);
            case STRING -> writeBytes(((CharSequence) value).toString().getBytes(StandardCharsets.UTF_8), out);
            case UUID -> writeBytes(UUIDUtil.convert((UUID) value), out);
            case FIXED -> writeBytes((byte[]) value, out);
            case BINARY, GEOMETRY, GEOGRAPHY -> writeBytes(ByteBuffers.toByteArray((ByteBuffer) value), out);
            case DECIMAL -> {
                writeBytes(((BigDecimal) value).unscaledValue().toByteArray(), out);
                out.writeInt(((BigDecimal) value).scale());
            }
            case VARIANT -> writeVariant((Variant) value, out);
            case STRUCT -> writeRecord(type.asStructType(), (Record) value, out);
            case LIST -> {
                out.writeInt(((List<?>) value).size());
                for (Object element : (List<?>) value) {
                    writeNullable(type.asListType().elementType(), element, out);
                }
            }
            case MAP -> {
                out.writeInt(((Map<?, ?>) value).size());
                for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                    writeNullable(type.asMapType().keyType(), entry.getKey(), out);
                    writeNullable(type.asMapType().valueType(), entry.getValue(), out);
                }
            }
            case UNKNOWN -> throw new ClassCastException("An unknown holds only nulls.");
        }
    }

    private static Object read(Type type, DataInputView in) throws IOException {
        return switch (type.typeId()) {
            case BOOLEAN -> in.readBoolean();
            case INTEGER -> in.readInt();
            case LONG -> in.readLong();
            case FLOAT -> in.readFloat();
            case DOUBLE -> in.readDouble();
            case DATE -> LocalDate.ofEpochDay(in.readLong());
            case TIME -> LocalTime.ofNanoOfDay(in.readLong());
            case TIMESTAMP, TIMESTAMP_NANO -> readTimestamp(in);
            case STRING -> new String(readBytes(in), StandardCharsets.UTF_8);
            case UUID -> UUIDUtil.convert(readBytes(in));
            case FIXED -> readBytes(in);
            case BINARY, GEOMETRY, GEOGRAPHY -> ByteBuffer.wrap(readBytes(in));
            case DECIMAL -> new BigDecimal(new BigInteger(readBytes(in)), in.readInt());
            case VARIANT -> Variant.from(ByteBuffer.wrap(readBytes(in)).order(ByteOrder.LITTLE_ENDIAN));
            case STRUCT -> readRecord(type.asStructType(), in);
            case LIST -> {
                List<@Nullable Object> list = new ArrayList<>();
                for (int left = in.readInt(); left > 0; left--) {
                    list.add(readNullable(type.asListType().elementType(), in));
                }
                yield list;
            }
            case MAP -> {
                Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                for (int left = in.readInt(); left > 0; left--) {
                    map.put(
                            readNullable(type.asMapType().keyType(), in),
                            readNullable(type.asMapType().valueType(), in));
                }
                yield map;
            }
            case UNKNOWN -> throw new IOException("Cannot restore a record: it has a value for an unknown.");
        };
    }

    /** The value says whether it has an offset, since Iceberg reads INT96 with one whatever the column's type. */
    private static void writeTimestamp(Object value, DataOutputView out) throws IOException {
        LocalDateTime local = value instanceof OffsetDateTime zoned ? zoned.toLocalDateTime() : (LocalDateTime) value;
        out.writeLong(local.toEpochSecond(ZoneOffset.UTC));
        out.writeInt((int) (local.toLocalTime().toNanoOfDay() % 1_000_000_000));
        out.writeBoolean(value instanceof OffsetDateTime);
        if (value instanceof OffsetDateTime zoned) {
            out.writeInt(zoned.getOffset().getTotalSeconds());
        }
    }

    private static Object readTimestamp(DataInputView in) throws IOException {
        LocalDateTime local = LocalDateTime.ofEpochSecond(in.readLong(), in.readInt(), ZoneOffset.UTC);
        return in.readBoolean() ? local.atOffset(ZoneOffset.ofTotalSeconds(in.readInt())) : local;
    }

    private static void writeVariant(Variant variant, DataOutputView out) throws IOException {
        byte[] bytes =
                new byte[variant.metadata().sizeInBytes() + variant.value().sizeInBytes()];
        ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        variant.value().writeTo(buffer, variant.metadata().writeTo(buffer, 0));
        writeBytes(bytes, out);
    }

    static void writeBytes(byte[] bytes, DataOutputView out) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    static byte[] readBytes(DataInputView in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    static byte[] toJson(StructType struct) {
        return SchemaParser.toJson(new Schema(struct.fields())).getBytes(StandardCharsets.UTF_8);
    }

    static StructType fromJson(byte[] json) {
        return SchemaParser.fromJson(new String(json, StandardCharsets.UTF_8)).asStruct();
    }
}
