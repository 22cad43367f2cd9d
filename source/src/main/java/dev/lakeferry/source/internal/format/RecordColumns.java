package dev.lakeferry.source.internal.format;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** The top-level Parquet columns that Iceberg's row reader reads: nested ones, and those stored in a rare way. */
final class RecordColumns {
    private final FieldBinding binding;
    private final int[] places;
    private final FieldBinding.Getter[] getters;
    private final List<ColumnDescriptor> leaves;
    private final ParquetValueReader<Record> records;

    /** {@code fields} are by their place in the row, and {@code columns} are the file's columns for them. */
    RecordColumns(Map<Integer, NestedField> fields, List<Type> columns, FieldBinding binding) {
        Schema readSchema = binding.readSchema(List.copyOf(fields.values()));
        var unusedIds = new AtomicInteger(Integer.MIN_VALUE);
        var stored = new MessageType(
                "table",
                columns.stream()
                        .map(column -> withIds(column, readSchema, unusedIds))
                        .toList());
        this.binding = binding;
        this.places = fields.keySet().stream().mapToInt(Integer::intValue).toArray();
        this.getters = fields.values().stream()
                .map(field -> binding.getter(field, readSchema.asStruct()))
                .toArray(FieldBinding.Getter[]::new);
        this.leaves = ParquetSchemaUtil.pruneColumns(stored, readSchema).getColumns();
        this.records = GenericParquetReaders.buildReader(readSchema, stored);
    }

    /**
     * When none of a struct's stored fields is read, Iceberg learns whether it is null from any leaf below it that has
     * an id, and takes it for null if there is none. So give ids to unmapped fields and to an unread variant's parts.
     */
    private static Type withIds(Type type, Schema readSchema, AtomicInteger unusedIds) {
        boolean needsId = type.getId() == null && (type.isPrimitive() || !type.isRepetition(Type.Repetition.REPEATED));
        Type identified = needsId ? type.withId(unusedIds.incrementAndGet()) : type;
        if (!(identified instanceof GroupType group)) {
            return identified;
        }
        var read =
                group.getId() == null ? null : readSchema.findType(group.getId().intValue());
        if (read != null && read.isVariantType()) {
            return group;
        }
        List<Type> children = group.getFields().stream()
                .map(child -> withIds(child, readSchema, unusedIds))
                .toList();
        return group.getLogicalTypeAnnotation() instanceof LogicalTypeAnnotation.VariantLogicalTypeAnnotation
                ? new GroupType(group.getRepetition(), group.getName(), children).withId(unusedIds.incrementAndGet())
                : group.withNewFields(children);
    }

    List<ColumnDescriptor> leaves() {
        return leaves;
    }

    void start(PageReadStore rowGroup) {
        records.setPageSource(rowGroup);
    }

    /** Fills in these columns, and returns the part of the selection that it read: less, if the values are huge. */
    Selection read(Selection selection, Column[] columns) {
        @Nullable Object[][] values = new Object[places.length][selection.size()];
        for (int i = 0; i < places.length; i++) {
            columns[places[i]] = new Column(values[i]);
        }
        long bytesBefore = binding.bytesMade();
        for (int offset = 0, kept = 0; offset < selection.span(); offset++) {
            Record record = records.read(null);
            if (kept < selection.size() && selection.offset(kept) == offset) {
                for (int i = 0; i < places.length; i++) {
                    values[i][kept] = getters[i].get(record);
                }
                kept++;
                if (binding.bytesMade() - bytesBefore >= FileReaders.BATCH_BYTES) {
                    return selection.firstWanted(kept);
                }
            }
        }
        return selection;
    }
}
