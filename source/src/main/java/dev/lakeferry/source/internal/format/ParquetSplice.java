package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.format.ParquetLayout.Leaf;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.internal.hadoop.metadata.IndexReference;

/**
 * Writes the wanted column chunks of a file under a new footer, for {@link ParquetCopy}. Rows keep their order and
 * their row groups. The footer is edited as it is stored, since Parquet's own model of it would drop long statistics.
 */
final class ParquetSplice {
    private record IndexRead(long start, ThrowingRunnable<IOException> read) {}

    private final CopyingStream in;
    private final CheckedPages pages;
    private final ParquetLayout layout;
    private final List<SplicedChunk> chunks = new ArrayList<>();

    /** The indexes lie behind all the pages, so they are read last. */
    private final List<IndexRead> indexReads = new ArrayList<>();

    ParquetSplice(CopyingStream in, CheckedPages pages, ParquetLayout layout) {
        this.in = in;
        this.pages = pages;
        this.layout = layout;
    }

    void write() throws IOException {
        FileMetaData stored = readFooter();
        in.seek(0);
        in.copying(true);
        pages.checkMagic();
        List<RowGroup> groups = new ArrayList<>();
        var codecs = new ParquetCodecs();
        try {
            for (int i = 0; i < stored.getRow_groupsSize(); i++) {
                BlockMetaData group = layout.footer().rowGroups().get(i);
                if (group.getRowCount() > 0) {
                    groups.add(writeRowGroup(group, stored.getRow_groups().get(i), codecs));
                }
            }
        } finally {
            codecs.release();
        }
        in.copying(false);
        indexReads.sort(Comparator.comparingLong(IndexRead::start));
        for (IndexRead index : indexReads) {
            in.seek(index.start());
            index.read().run();
        }
        writeTail(footer(stored).setRow_groups(groups));
    }

    private FileMetaData readFooter() throws IOException {
        long end = in.length() - 8;
        in.seek(end);
        in.seek(end - BytesUtils.readIntLittleEndian(in));
        return Util.readFileMetaData(in);
    }

    private RowGroup writeRowGroup(BlockMetaData group, RowGroup stored, ParquetCodecs codecs) throws IOException {
        long start = in.copyPosition();
        List<ColumnChunk> entries = new ArrayList<>();
        long uncompressed = 0;
        for (Leaf leaf : layout.leaves()) {
            SplicedChunk chunk = leaf.source() < 0
                    ? SplicedChunk.ofNulls(leaf.column(), group.getRowCount(), in)
                    : writeChunk(
                            leaf.column(),
                            group.getColumns().get(leaf.source()),
                            stored.getColumns().get(leaf.source()),
                            codecs);
            chunks.add(chunk);
            entries.add(chunk.footerEntry());
            uncompressed += chunk.footerEntry().getMeta_data().getTotal_uncompressed_size();
        }
        return new RowGroup(entries, uncompressed, group.getRowCount())
                .setFile_offset(start)
                .setTotal_compressed_size(in.copyPosition() - start);
    }

    private SplicedChunk writeChunk(
            ColumnDescriptor column, ColumnChunkMetaData source, ColumnChunk stored, ParquetCodecs codecs)
            throws IOException {
        in.check(!stored.isSetFile_path(), "a column lies in another file");
        PageWidener widener = PageWidener.differ(source.getPrimitiveType(), column.getPrimitiveType())
                ? new PageWidener(source, column, codecs)
                : null;
        in.seek(source.getStartingPos());
        in.copying(widener == null);
        ColumnMetaData meta = stored.getMeta_data();
        var chunk = new SplicedChunk(column, widener == null ? meta : widener.widen(meta), pages.read(source, widener));

        IndexReference bounds = source.getColumnIndexReference();
        if (bounds != null) {
            indexReads.add(new IndexRead(bounds.getOffset(), () -> {
                ColumnIndex index = pages.readIndex(bounds, Util::readColumnIndex);
                chunk.columnIndex(widener == null ? index : widener.widen(index));
            }));
        }
        IndexReference offsets = source.getOffsetIndexReference();
        if (offsets != null) {
            indexReads.add(new IndexRead(
                    offsets.getOffset(), () -> chunk.offsetIndex(pages.readIndex(offsets, Util::readOffsetIndex))));
        }
        return chunk;
    }

    /**
     * The file's key-value metadata describes the old columns, and is left out. Its writer's name stays, since readers
     * tell by that which statistics to trust.
     */
    private FileMetaData footer(FileMetaData stored) {
        var columns =
                new org.apache.parquet.hadoop.metadata.FileMetaData(layout.schema(), Map.of(), stored.getCreated_by());
        FileMetaData footer = new ParquetMetadataConverter()
                .toParquetMetadata(stored.getVersion(), new ParquetMetadata(columns, List.of()));
        if (!stored.isSetColumn_orders()) {
            footer.unsetColumn_orders();
        }
        return footer;
    }

    private void writeTail(FileMetaData footer) throws IOException {
        var tail = new ByteArrayOutputStream();
        for (SplicedChunk chunk : chunks) {
            chunk.writeColumnIndex(tail, in.copyPosition());
        }
        for (SplicedChunk chunk : chunks) {
            chunk.writeOffsetIndex(tail, in.copyPosition());
        }
        int start = tail.size();
        footer.setNum_rows(
                footer.getRow_groups().stream().mapToLong(RowGroup::getNum_rows).sum());
        Util.writeFileMetaData(footer, tail);
        BytesUtils.writeIntLittleEndian(tail, tail.size() - start);
        tail.write(ParquetFileWriter.MAGIC);
        in.write(tail.toByteArray());
    }
}
