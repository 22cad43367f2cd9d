package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads Parquet, choosing for each top-level column between the vectorised reader and a row reader. A row group belongs to
 * the slice that holds its middle byte.
 */
final class ParquetRows implements FileRows {
    private final FileSlice slice;
    private final RowPositions wanted;
    private final ParquetFileReader file;
    private final Predicate<BlockMetaData> mayMatch;
    private final int arity;
    private final List<Flat> flats = new ArrayList<>();
    private final List<Constant> constants = new ArrayList<>();
    private final @Nullable RecordColumns others;

    private final List<FlatColumnReader> flatReaders = new ArrayList<>();
    private final int[] scratch = new int[FileReaders.BATCH_ROWS];
    private int nextGroup;
    private long groupEnd;
    private long position;

    private record Flat(int position, ColumnDescriptor column, FlatType type) {}

    private record Constant(int position, @Nullable Object value) {}

    ParquetRows(SeekableInputStream stream, FileSlice slice, Projection projection, RowPositions wanted)
            throws IOException {
        this.slice = slice;
        this.wanted = wanted;
        this.file = ParquetInput.open(stream, slice.file());
        MessageType schema = ParquetIds.withIds(file.getFileMetaData().getSchema(), projection);
        Map<Integer, Type> storedById = ParquetIds.fieldsById(schema);
        var binding = new FieldBinding(projection, slice.constants(), storedById.keySet());
        this.mayMatch = ParquetPruning.mayMatch(file, schema, storedById, projection, binding);

        List<NestedField> fields = projection.schema().columns();
        this.arity = fields.size();
        Map<Integer, NestedField> otherFields = new LinkedHashMap<>();
        List<ColumnDescriptor> leaves = new ArrayList<>();
        for (int position = 0; position < arity; position++) {
            NestedField field = fields.get(position);
            if (!binding.isStored(field)) {
                constants.add(new Constant(position, binding.constant(field)));
                continue;
            }
            Type stored = requireNonNull(storedById.get(field.fieldId()));
            if (!stored.equals(ParquetSchemaUtil.fieldType(schema, stored.getName()))) {
                throw binding.storedAs(
                        field, "its field id inside another column, as '%s'".formatted(stored.getName()));
            }
            FlatType type = stored.isPrimitive() && !stored.isRepetition(Type.Repetition.REPEATED)
                    ? FlatType.of(field.type(), stored.asPrimitiveType(), projection.time(), field.name())
                    : null;
            if (type == null) {
                otherFields.put(position, field);
            } else {
                ColumnDescriptor column = schema.getColumnDescription(new String[] {stored.getName()});
                flats.add(new Flat(position, column, type));
                leaves.add(column);
            }
        }
        this.others = otherFields.isEmpty() ? null : new RecordColumns(otherFields, schema, binding);
        if (others != null) {
            leaves.addAll(others.leaves());
        }
        file.setRequestedSchema(leaves);
    }

    @Override
    public @Nullable RowBatch next() throws IOException {
        while ((position < groupEnd && wanted.containsAny(position, groupEnd)) || startRowGroup()) {
            int span = (int) Math.min(FileReaders.BATCH_ROWS, groupEnd - position);
            for (FlatColumnReader reader : flatReaders) {
                span = Math.min(span, reader.available());
            }
            SelectedRows selection = SelectedRows.of(wanted, position, span);
            ColumnValues[] columns = new ColumnValues[arity];
            if (others != null) {
                selection = others.read(selection, columns);
            }
            for (int i = 0; i < flats.size(); i++) {
                columns[flats.get(i).position()] = flatReaders.get(i).read(selection);
            }
            for (Constant constant : constants) {
                columns[constant.position()] = ColumnValues.constant(constant.value(), selection.size());
            }
            position += selection.span();
            if (selection.size() > 0) {
                return new ColumnBatch(columns, selection);
            }
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private boolean startRowGroup() throws IOException {
        flatReaders.clear();
        for (position = groupEnd; nextGroup < file.getRowGroups().size(); position = groupEnd) {
            int index = nextGroup++;
            BlockMetaData group = file.getRowGroups().get(index);
            groupEnd += group.getRowCount();
            if (position < groupEnd
                    && slice.contains(group.getStartingPos() + group.getCompressedSize() / 2)
                    && wanted.containsAny(position, groupEnd)
                    && mayMatch.test(group)) {
                PageReadStore pages = file.readRowGroup(index);
                for (Flat flat : flats) {
                    flatReaders.add(new FlatColumnReader(
                            flat.column(), flat.type(), pages.getPageReader(flat.column()), scratch));
                }
                if (others != null) {
                    others.start(pages);
                }
                return true;
            }
        }
        return false;
    }
}
