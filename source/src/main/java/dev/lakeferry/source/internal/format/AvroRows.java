package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableInput;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.PlannedDataReader;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Reads Avro. A block belongs to the slice that holds its first byte. */
final class AvroRows implements FileRows {
    private final FileSlice slice;
    private final Positions wanted;
    private final long fileLength;
    private final DataFileReader<Record> file;
    private final FieldBinding binding;
    private final Function<Record, RowData> rows;
    private long position;

    AvroRows(SeekableInputStream stream, FileSlice slice, Projection projection, Positions wanted) throws IOException {
        this.slice = slice;
        this.wanted = wanted;
        this.fileLength = slice.file().getLength();
        var records = new LateReader();
        this.file = new DataFileReader<>(new Input(stream, fileLength), records);

        org.apache.avro.Schema fileSchema = file.getSchema();
        if (fieldIds(fileSchema).isEmpty()) {
            fileSchema = AvroSchemaUtil.applyNameMapping(fileSchema, projection.requireNameMapping());
        }
        this.binding = new FieldBinding(projection, slice.constants(), fieldIds(fileSchema));
        Schema readSchema = binding.readSchema(projection.schema().columns());
        this.rows = binding.rows(readSchema);
        DatumReader<Record> planned = PlannedDataReader.create(readSchema);
        planned.setSchema(fileSchema);
        records.reader = planned;
        skipLeadingBlocks(stream);
    }

    @Override
    public @Nullable RowBatch next() throws IOException {
        var batch = new RowListBatch();
        long bytesBefore = binding.bytesMade();
        while (batch.hasRoom(binding, bytesBefore) && hasRecord()) {
            Record record = file.next(null);
            if (wanted.contains(position)) {
                batch.add(position, rows.apply(record));
            }
            position++;
        }
        return batch.size() == 0 ? null : batch;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private boolean hasRecord() throws IOException {
        long block = file.previousSync();
        if (block == fileLength || !slice.contains(block)) {
            return false;
        }
        // Avro takes a torn block for the end of the file.
        if (!file.hasNext()) {
            throw new EOFException("The block at byte %s is cut short or empty.".formatted(block));
        }
        return true;
    }

    /** Counts the rows before the slice's first wanted block, from the blocks' headers alone. */
    private void skipLeadingBlocks(SeekableInputStream stream) throws IOException {
        BinaryDecoder header = DecoderFactory.get().directBinaryDecoder(stream, null);
        long block = file.previousSync();
        while (block < fileLength && block - slice.start() < slice.length()) {
            stream.seek(block);
            long count = header.readLong();
            long bytes = header.readLong();
            if (count < 0 || bytes < 0 || bytes > fileLength - stream.getPos() - DataFileConstants.SYNC_SIZE) {
                throw new EOFException("The block at byte %s is cut short or damaged.".formatted(block));
            }
            if (slice.contains(block) && wanted.containsAny(position, position + count)) {
                break;
            }
            position += count;
            block = stream.getPos() + bytes + DataFileConstants.SYNC_SIZE;
        }
        file.seek(block);
    }

    private static Set<Integer> fieldIds(org.apache.avro.Schema schema) {
        Set<Integer> ids = new HashSet<>();
        switch (schema.getType()) {
            case RECORD ->
                schema.getFields().forEach(field -> {
                    if (field.getObjectProp(AvroSchemaUtil.FIELD_ID_PROP) != null) {
                        ids.add(AvroSchemaUtil.getFieldId(field));
                    }
                    ids.addAll(fieldIds(field.schema()));
                });
            case UNION -> schema.getTypes().forEach(option -> ids.addAll(fieldIds(option)));
            case ARRAY -> ids.addAll(fieldIds(schema.getElementType()));
            case MAP -> ids.addAll(fieldIds(schema.getValueType()));
            default -> {}
        }
        return ids;
    }

    /** Avro wants a reader before it reads the header, but ours depends on the header. */
    private static final class LateReader implements DatumReader<Record> {
        private @Nullable DatumReader<Record> reader;

        @Override
        public void setSchema(org.apache.avro.Schema schema) {}

        @Override
        public Record read(Record reuse, Decoder in) throws IOException {
            return requireNonNull(reader).read(reuse, in);
        }
    }

    private record Input(SeekableInputStream stream, long length) implements SeekableInput {
        @Override
        public void seek(long offset) throws IOException {
            stream.seek(offset);
        }

        @Override
        public long tell() throws IOException {
            return stream.getPos();
        }

        @Override
        public int read(byte[] bytes, int offset, int count) throws IOException {
            return stream.read(bytes, offset, count);
        }

        @Override
        public void close() {}
    }
}
