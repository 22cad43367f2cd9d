package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads Parquet. A row group belongs to the slice that holds its middle byte. */
final class ParquetRows implements FileRows {
    private final FileSlice slice;
    private final Positions wanted;
    private final ParquetFileReader file;
    private final FieldBinding binding;
    private final Function<Record, RowData> rows;
    private final ParquetValueReader<Record> records;
    private int nextGroup;
    private long groupEnd;
    private long position;

    ParquetRows(SeekableInputStream stream, FileSlice slice, Projection projection, Positions wanted)
            throws IOException {
        this.slice = slice;
        this.wanted = wanted;
        this.file = new ParquetInput(stream, slice.file().getLength()).open();
        MessageType schema = file.getFileMetaData().getSchema();
        if (!ParquetSchemaUtil.hasIds(schema)) {
            schema = ParquetSchemaUtil.applyNameMapping(schema, projection.requireNameMapping());
        }
        Set<Integer> ids = new HashSet<>();
        collect(schema, ids);
        this.binding = new FieldBinding(projection, slice.constants(), ids);
        Schema readSchema = binding.readSchema(projection.schema().columns());
        this.rows = binding.rows(readSchema);
        this.records = GenericParquetReaders.buildReader(readSchema, schema);
        file.setRequestedSchema(ParquetSchemaUtil.pruneColumns(schema, readSchema));
    }

    private static void collect(GroupType group, Set<Integer> ids) {
        for (var field : group.getFields()) {
            if (field.getId() != null) {
                ids.add(field.getId().intValue());
            }
            if (!field.isPrimitive()) {
                collect(field.asGroupType(), ids);
            }
        }
    }

    @Override
    public @Nullable RowBatch next() throws IOException {
        var batch = new RowListBatch();
        long bytesBefore = binding.bytesMade();
        while (batch.hasRoom(binding, bytesBefore) && (position < groupEnd || readGroup())) {
            Record record = records.read(null);
            if (wanted.contains(position)) {
                batch.add(position, rows.apply(record));
            }
            position++;
        }
        return batch.size() == 0 ? null : batch;
    }

    private boolean readGroup() throws IOException {
        while (nextGroup < file.getRowGroups().size()) {
            BlockMetaData group = file.getRowGroups().get(nextGroup++);
            groupEnd += group.getRowCount();
            if (group.getRowCount() > 0
                    && slice.contains(group.getStartingPos() + group.getCompressedSize() / 2)
                    && wanted.containsAny(position, groupEnd)) {
                records.setPageSource(file.readRowGroup(nextGroup - 1));
                return true;
            }
            position = groupEnd;
        }
        return false;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
