package dev.lakeferry.sink.internal.parquet;

import dev.lakeferry.sink.internal.row.BinaryBundle;
import dev.lakeferry.sink.internal.row.ColumnBundle;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.format.BundleFormatWriter;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.format.parquet.writer.StreamOutputFile;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.shade.org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.CodecFactory;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** Writes one Parquet file, a row group at a time. Parquet's own classes frame the pages, indexes and footer. */
final class ColumnarWriter implements BundleFormatWriter {
    /** The sizes of a page and of a row group are checked after so many rows of a bundle of columns. */
    private static final int SLICE = 128;

    private final RowType type;
    private final MessageType schema;
    private final FileSettings settings;
    private final ParquetFileWriter file;

    private final BytesInputCompressor compressor;
    private @Nullable RowGroup group;
    private boolean sound = true;
    private boolean closed;

    ColumnarWriter(PositionOutputStream out, RowType type, String compression, FileSettings settings)
            throws IOException {
        this.type = type;
        this.schema = ParquetSchemaConverter.convertToParquetMessageType(type);
        this.settings = settings;
        this.file = new ParquetFileWriter(
                new StreamOutputFile(out),
                schema,
                ParquetFileWriter.Mode.CREATE,
                settings.groupBytes(),
                0,
                null,
                settings.properties());
        file.start();
        var codec = CompressionCodecName.fromConf("none".equalsIgnoreCase(compression) ? null : compression);
        this.compressor = codec == CompressionCodecName.ZSTD
                ? new ZstdPages(settings.zstdLevel())
                : new CodecFactory(new Configuration(false), settings.pageBytes()).getCompressor(codec);
    }

    @Override
    public void addElement(InternalRow row) throws IOException {
        sound = false;
        endGroupIf(group().add(row));
        sound = true;
    }

    @Override
    public void writeBundle(BundleRecords bundle) throws IOException {
        sound = false;
        if (bundle instanceof BinaryBundle rows && rows.fieldCount() == type.getFieldCount()) {
            endGroupIf(group().add(rows));
        } else if (bundle instanceof ColumnBundle columns && columns.fieldCount() == type.getFieldCount()) {
            int count = Math.toIntExact(columns.rowCount());
            for (int from = 0; from < count; from += SLICE) {
                endGroupIf(group().add(columns, from, Math.min(SLICE, count - from)));
            }
        } else {
            for (InternalRow row : bundle) {
                endGroupIf(group().add(row));
            }
        }
        sound = true;
    }

    @Override
    public boolean reachTargetSize(boolean check, long target) throws IOException {
        return check && file.getPos() + (group == null ? 0 : group.bytes()) >= target;
    }

    /** Paimon closes a writer that failed as well, and then deletes its file. That file gets no footer. */
    @Override
    public void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        try {
            if (sound) {
                endGroupIf(true);
                file.end(Map.of());
            }
        } finally {
            compressor.release();
        }
    }

    /** Paimon takes the file's statistics from this. */
    @Override
    public Object writerMetadata() {
        return file.getFooter();
    }

    private RowGroup group() {
        if (group == null) {
            group = new RowGroup(type, schema, settings, compressor);
        }
        return group;
    }

    private void endGroupIf(boolean due) throws IOException {
        if (due && group != null) {
            group.writeTo(file);
            group = null;
        }
    }
}
