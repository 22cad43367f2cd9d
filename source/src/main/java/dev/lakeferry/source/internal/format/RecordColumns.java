package dev.lakeferry.source.internal.format;

import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** The top-level Parquet columns that are read row by row: nested ones, and those stored in a rare way. */
final class RecordColumns {
    private final FieldBinding binding;
    private final int[] positions;
    private final FieldBinding.Getter[] getters;
    private final List<ColumnDescriptor> leaves;
    private final ParquetValueReader<Record> records;

    /** {@code fields} are by their position in the row, and {@code file} has field ids. */
    RecordColumns(Map<Integer, NestedField> fields, MessageType file, FieldBinding binding) {
        Schema readSchema = binding.readSchema(List.copyOf(fields.values()));
        var built = new ParquetRecords(file, readSchema.asStruct(), binding);
        this.binding = binding;
        this.positions = fields.keySet().stream().mapToInt(Integer::intValue).toArray();
        this.getters = fields.values().stream()
                .map(field -> binding.getter(field, readSchema.asStruct()))
                .toArray(FieldBinding.Getter[]::new);
        this.leaves = built.leaves();
        this.records = built.reader();
    }

    List<ColumnDescriptor> leaves() {
        return leaves;
    }

    void start(PageReadStore rowGroup) {
        records.setPageSource(rowGroup);
    }

    /** Fills in these columns, and returns the part of the selection that it read: less, if the values are huge. */
    SelectedRows read(SelectedRows selection, ColumnValues[] columns) {
        @Nullable Object[][] values = new Object[positions.length][selection.size()];
        for (int i = 0; i < positions.length; i++) {
            columns[positions[i]] = new ColumnValues(values[i]);
        }
        long bytesBefore = binding.bytesMade();
        for (int offset = 0, kept = 0; offset < selection.span(); offset++) {
            Record record = records.read(null);
            if (kept < selection.size() && selection.offset(kept) == offset) {
                for (int i = 0; i < positions.length; i++) {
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
