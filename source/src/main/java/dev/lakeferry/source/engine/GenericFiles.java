package dev.lakeferry.source.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Reads files with iceberg-data's row readers, for {@link IndependentSnapshotReader}. Those give a value in the type that the file
 * has, so each is brought to Iceberg's internal form for the column's type, in which filters and deletes compare it.
 */
final class GenericFiles {
    private static final LogicalTypeAnnotation UNSIGNED = LogicalTypeAnnotation.intType(32, false);

    private final Table table;
    private final NameMapping mapping;
    private final boolean parquetByPlace;

    GenericFiles(Table table) {
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        this.table = table;
        // IcebergGenerics passes on no mapping, and so reads the structs of imported files as null.
        this.mapping = json == null ? MappingUtil.create(table.schema()) : NameMappingParser.fromJson(json);
        this.parquetByPlace = json == null
                && table.schema().columns().stream()
                        .allMatch(column -> column.type().isPrimitiveType());
    }

    InputFile input(String location) {
        return table.io().newInputFile(location);
    }

    /** Gives every row of a data file or an equality delete file. */
    void forEach(ContentFile<?> file, Schema schema, Consumer<Record> action) {
        Set<Integer> unsigned = new HashSet<>();
        long rows = 0;
        try (CloseableIterable<Record> records = guarded(file, () -> open(file, schema, unsigned))) {
            for (Iterator<Record> each = guarded(file, records::iterator); guarded(file, each::hasNext); rows++) {
                action.accept(guarded(file, () -> struct(schema.asStruct(), each.next(), unsigned)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // Impala has listed fewer keys than its equality deletes hold, and Iceberg applies them all.
        if (rows < file.recordCount() || (rows > file.recordCount() && file instanceof DataFile)) {
            throw refuse(file, "it gives %s rows, where the manifest has %s".formatted(rows, file.recordCount()), null);
        }
    }

    private CloseableIterable<Record> open(ContentFile<?> file, Schema schema, Set<Integer> unsigned) {
        InputFile input = table.io().newInputFile(file.location(), file.fileSizeInBytes());
        Map<Integer, @Nullable Object> constants = file instanceof DataFile ? constants(file) : Map.of();
        if (file.format() != FileFormat.PARQUET) {
            return FormatModelRegistry.<Record, Object>readBuilder(file.format(), Record.class, input)
                    .project(schema)
                    .idToConstant(constants)
                    .withNameMapping(mapping)
                    .build();
        }
        return Parquet.read(input)
                .project(schema)
                .withNameMapping(parquetByPlace ? null : mapping)
                .createReaderFunc((MessageType stored) -> {
                    // Iceberg reads these as signed.
                    stored.getColumns().stream()
                            .map(ColumnDescriptor::getPrimitiveType)
                            .filter(column ->
                                    column.getId() != null && UNSIGNED.equals(column.getLogicalTypeAnnotation()))
                            .forEach(column -> unsigned.add(column.getId().intValue()));
                    return GenericParquetReaders.buildReader(schema, stored, constants);
                })
                .build();
    }

    private Map<Integer, @Nullable Object> constants(ContentFile<?> file) {
        Map<Integer, @Nullable Object> constants = new HashMap<>();
        List<PartitionField> fields =
                requireNonNull(table.specs().get(file.specId())).fields();
        for (int i = 0; i < fields.size(); i++) {
            if (fields.get(i).transform().isIdentity()
                    && table.schema().findField(fields.get(i).sourceId()) != null) {
                constants.put(fields.get(i).sourceId(), file.partition().get(i, Object.class));
            }
        }
        return constants;
    }

    private <T> T guarded(ContentFile<?> file, Supplier<T> read) {
        try {
            return read.get();
        } catch (Refusal e) {
            throw e;
        } catch (RuntimeException e) {
            throw refuse(file, e.toString(), e);
        }
    }

    private Refusal refuse(ContentFile<?> file, String why, @Nullable Exception cause) {
        String message =
                "Cannot verify %s independently: Iceberg's own reader fails on %s (%s). It cannot read some sound files, such as some with two-level Parquet lists, or ORC files that lack a column with a default. Run verify without --independent."
                        .formatted(table.name(), Secrets.withoutUserInfo(file.location()), why);
        return cause == null ? new Refusal(message) : new Refusal(message, cause);
    }

    private static Record struct(Types.StructType type, Record read, Set<Integer> unsigned) {
        Record record = GenericRecord.create(type);
        for (int i = 0; i < type.fields().size(); i++) {
            record.set(i, internal(type.fields().get(i), read.get(i), unsigned));
        }
        return record;
    }

    private static @Nullable Object internal(Types.NestedField field, @Nullable Object value, Set<Integer> unsigned) {
        if (value == null) {
            return null;
        }
        Type type = field.type();
        return switch (type.typeId()) {
            case LONG ->
                (Object) (((Number) value).longValue() & (unsigned.contains(field.fieldId()) ? 0xFFFF_FFFFL : -1L));
            case DOUBLE -> (Object) ((Number) value).doubleValue();
            case DATE -> value instanceof LocalDate date ? (Object) DateTimeUtil.daysFromDate(date) : value;
            case TIME -> value instanceof LocalTime time ? (Object) DateTimeUtil.microsFromTime(time) : value;
            case TIMESTAMP -> value instanceof Long ? value : (Object) DateTimeUtil.microsFromTimestamp(moment(value));
            case TIMESTAMP_NANO ->
                value instanceof Long ? value : (Object) DateTimeUtil.nanosFromTimestamp(moment(value));
            case STRING ->
                value instanceof CharSequence
                        ? value.toString()
                        : UTF_8.decode(bytes(value)).toString();
            case UUID -> value instanceof UUID ? value : UUIDUtil.convert(bytes(value));
            case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> bytes(value);
            case STRUCT -> struct(type.asStructType(), (Record) value, unsigned);
            case LIST -> {
                List<@Nullable Object> list = new ArrayList<>();
                ((List<?>) value)
                        .forEach(element ->
                                list.add(internal(type.asListType().fields().get(0), element, unsigned)));
                yield list;
            }
            case MAP -> {
                List<Types.NestedField> parts = type.asMapType().fields();
                Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                ((Map<?, ?>) value)
                        .forEach((key, entry) -> map.put(
                                internal(parts.get(0), key, unsigned), internal(parts.get(1), entry, unsigned)));
                yield map;
            }
            default -> value;
        };
    }

    /** In UTC, if it has a zone. A date, or a number of days, is from before the column became a timestamp. */
    private static LocalDateTime moment(Object value) {
        if (value instanceof OffsetDateTime instant) {
            return instant.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime();
        } else if (value instanceof Integer days) {
            return LocalDate.ofEpochDay(days).atStartOfDay();
        }
        return value instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) value;
    }

    private static ByteBuffer bytes(Object value) {
        if (value instanceof CharSequence text) {
            return ByteBuffer.wrap(text.toString().getBytes(UTF_8));
        }
        return value instanceof byte[] array ? ByteBuffer.wrap(array) : ((ByteBuffer) value).duplicate();
    }
}
