package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.AvroRuntimeException;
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
import org.apache.iceberg.avro.ValueReader;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Reads Avro. A block belongs to the slice that holds its first byte. */
final class AvroRows implements FileRows {
    private static final String UNKNOWN_CODEC = "Unrecognized codec: ";

    private final FileSlice slice;
    private final RowPositions wanted;
    private final long fileLength;
    private final DataFileReader<Record> file;
    private final FieldBinding binding;
    private final Function<Record, RowData> rows;
    private long position;

    AvroRows(SeekableInputStream stream, FileSlice slice, Projection projection, RowPositions wanted)
            throws IOException {
        this.slice = slice;
        this.wanted = wanted;
        this.fileLength = slice.fileLength();
        // Reading the last byte checks the file's length, before any row is given.
        stream.seek(fileLength - 1);
        stream.readNBytes(1);
        stream.seek(0);
        var records = new LateReader();
        this.file = open(new Input(stream, fileLength), records);

        org.apache.avro.Schema fileSchema = file.getSchema();
        if (fieldIds(fileSchema).isEmpty()) {
            fileSchema = AvroSchemaUtil.applyNameMapping(fileSchema, projection.names());
        }
        this.binding = new FieldBinding(projection, slice.constants(), fieldIds(fileSchema));
        Schema readSchema = binding.readSchema(projection.schema().columns());
        this.rows = binding.rows(readSchema);
        records.reader = new AvroRecords(binding).struct(fileSchema, readSchema.asStruct());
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

    private static DataFileReader<Record> open(Input input, LateReader records) throws IOException {
        try {
            return new DataFileReader<>(input, records);
        } catch (AvroRuntimeException e) {
            String message = String.valueOf(e.getMessage());
            throw message.startsWith(UNKNOWN_CODEC)
                    ? SourceFile.lacksCodec(message.substring(UNKNOWN_CODEC.length()))
                    : e;
        }
    }

    private boolean hasRecord() throws IOException {
        long block = file.previousSync();
        if (block == fileLength) {
            // Avro has no footer, so the number of its rows is known only here.
            slice.file().checkRows(position);
            return false;
        } else if (!slice.contains(block)) {
            return false;
        }
        // Avro takes a torn block for the end of the file.
        if (!hasNext()) {
            throw new EOFException("The block at byte %s is cut short or empty.".formatted(block));
        } else if (position >= slice.file().listed().rows()) {
            // Read on only to count, so that no row is given which the manifest does not know of.
            for (; file.hasNext(); position++) {
                file.next(null);
            }
            slice.file().checkRows(position);
        }
        return true;
    }

    private boolean hasNext() {
        try {
            return file.hasNext();
        } catch (NoClassDefFoundError e) {
            // Avro knows some codecs, such as xz, whose jars it does not bring.
            throw SourceFile.lacksCodec(file.getMetaString(DataFileConstants.CODEC));
        }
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
        private @Nullable ValueReader<Record> reader;

        @Override
        public void setSchema(org.apache.avro.Schema schema) {}

        @Override
        public Record read(Record reuse, Decoder in) throws IOException {
            return requireNonNull(reader).read(in, null);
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
