package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.sink.internal.write.PartitionFolders;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.internal.format.FileReaders;
import dev.lakeferry.source.internal.format.FileRows;
import dev.lakeferry.source.internal.format.FileSlice;
import dev.lakeferry.source.internal.format.ParquetCopy;
import dev.lakeferry.source.internal.format.ParquetFooter;
import dev.lakeferry.source.internal.format.Projection;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.internal.format.RowPositions;
import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.model.FileTask;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Copies whole files into the target's folder, on a reader's fetcher thread. Never a move or a link: the source may expire them. */
final class FileCopier implements Closeable {
    private final TableAccess access;
    private @Nullable OpenTable open;

    FileCopier(TableAccess access) {
        this.access = access;
    }

    /** The copy, for the step's commit; null if the file must be read as rows. */
    @Nullable
    CommitMessage copy(SyncStep step, FileTask task, IcebergSplitReader reads, SourceFile file) throws IOException {
        var rule = new CopyRule(step);
        ParquetFooter footer = ParquetFooter.read(file);
        if (!rule.fits(footer)) {
            return null;
        }
        if (open == null) {
            open = access.load();
        }
        FileStoreTable table = open.table().copy(step.schema());
        BinaryRow partition = requireNonNull(rule.partitions().of(task));
        new PartitionFolders(table, table.schema().logicalPartitionType()).check(partition);
        Path path = table.store()
                .pathFactory()
                .createDataFilePathFactory(partition, BucketMode.UNAWARE_BUCKET)
                .newPath();
        try {
            ParquetCopy.Result result;
            try (PositionOutputStream out = table.fileIO().newOutputStream(path, false)) {
                result = ParquetCopy.copy(file, footer, out, reads::cancelled);
            }
            if (result == ParquetCopy.Result.UNSOUND) {
                table.fileIO().deleteQuietly(path);
                return null;
            } else if (result == ParquetCopy.Result.UNCHECKED) {
                decode(file, step, reads);
            }
            DataFileMeta meta = FileMetaUtils.constructFileMeta(
                    path.getName(),
                    file.listed().bytes(),
                    path,
                    FileMetaUtils.createSimpleStatsExtractor(withoutStatistics(table, footer.partlyKnown()), "parquet"),
                    table.fileIO(),
                    table);
            return FileMetaUtils.createCommitMessage(
                    partition, table.coreOptions().bucket(), List.of(meta));
        } catch (IOException | RuntimeException e) {
            table.fileIO().deleteQuietly(path);
            throw e;
        }
    }

    /** Paimon would take the statistics of some row groups for those of the whole file, and filters would lose rows. */
    private static FileStoreTable withoutStatistics(FileStoreTable table, Set<String> columns) {
        Map<String, String> options = new HashMap<>(table.schema().options());
        columns.forEach(column -> options.put("fields.%s.stats-mode".formatted(column), "none"));
        return table.copy(table.schema().copy(options));
    }

    /** Reads every value and drops it, which shows all the damage that a file with no checksums can show. */
    private static void decode(SourceFile file, SyncStep step, IcebergSplitReader reads) throws IOException {
        var whole = new FileSlice(file, 0, file.listed().bytes(), Map.of());
        var columns = new Projection(step.read().output(), null, step.read().time(), Expressions.alwaysTrue());
        try (FileRows rows = FileReaders.open(whole, columns, RowPositions.ALL)) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                batch.recycle();
                if (reads.cancelled()) {
                    throw new CancellationException();
                }
            }
        }
    }

    @Override
    public void close() {
        if (open != null) {
            open.close();
        }
    }
}
