package dev.lakeferry.source.engine;

import dev.lakeferry.common.Secrets;
import dev.lakeferry.source.internal.rows.EqualityKeys;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TableFiles;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Opens splits for one reader of {@code IcebergSource}, of sync or of verify. It keeps the loaded table and the keys of
 * small delete files from split to split.
 */
@Internal
public final class IcebergSplitReader implements ReadScope {
    private final TableAddress address;
    private final TableLoader loader;
    private final EqualityKeys equalityKeys = new EqualityKeys();
    private @Nullable TableFiles files;
    private int layout;
    private volatile boolean cancelled;

    public IcebergSplitReader(TableAddress address) {
        this.address = address;
        this.loader = address.open();
    }

    /** The table's files, with metadata at least as new as the split. */
    private TableFiles filesFor(IcebergSplit split) {
        if (files == null || layout != split.layout()) {
            files = new TableFiles(loader.load(), () -> cancelled);
            layout = split.layout();
        }
        return files;
    }

    public SplitRows open(IcebergSplit split, ReadSpec read) throws IOException {
        return new SplitRows(filesFor(split), read, equalityKeys, split);
    }

    /** The split's rows. Each is valid until the next is taken from its batch. */
    public SplitBatches<RowData> rows(IcebergSplit split, ReadSpec read) throws IOException {
        return SplitBatches.of(open(split, read), TaskBatch::row);
    }

    /**
     * Which rows a split of whole files gives, and those rows.
     *
     * @param positions for each task. They are not to be changed
     */
    public record Selection(List<RoaringBitmap> positions, SplitBatches<RowData> rows) {}

    /** Applies the deletes and the filter. No file is open until the first batch is taken. */
    public Selection select(IcebergSplit split, ReadSpec read) throws IOException {
        SplitRows rows = open(split, read);
        return new Selection(rows.positions(), SplitBatches.of(rows, TaskBatch::row));
    }

    /** Whether a file that was read since the last schema change had no field ids, and no name mapping to give it any. */
    public boolean sawUnmappedFile() {
        return files != null && files.sawUnmappedFile();
    }

    /** Reads the footer of a split that is one whole Parquet file. */
    public WholeParquetFile parquetFile(IcebergSplit split, ReadSpec read) throws IOException {
        FileTask task = split.tasks().get(0);
        return new WholeParquetFile(
                filesFor(split).input(task.file()), task.constants().keySet(), read, this::cancelled);
    }

    /** The file of a split that has one, after {@link #parquetFile}; null unless it is on S3. */
    public @Nullable S3Object s3Object(IcebergSplit split) {
        StoredFile file = split.tasks().get(0).file();
        return S3Object.isOnS3(file.path()) ? S3Object.of(loader.unwrapped(file)) : null;
    }

    @Override
    public <T> T hidingSecrets(SupplierWithException<T, IOException> read) throws IOException {
        return Secrets.hiding(address.properties(), read);
    }

    @Override
    public void cancel() {
        cancelled = true;
    }

    @Override
    public boolean cancelled() {
        return cancelled;
    }

    @Override
    public void close() {
        loader.close();
    }
}
