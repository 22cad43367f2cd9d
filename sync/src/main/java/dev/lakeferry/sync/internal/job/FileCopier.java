package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.engine.WholeParquetFile;
import dev.lakeferry.source.model.FileTask;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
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
    CommitMessage copy(SyncStep step, FileTask task, WholeParquetFile file) throws IOException {
        var rule = new CopyRule(step.read(), step.schema());
        if (!rule.fits(file)) {
            return null;
        }
        if (open == null) {
            open = access.load();
        }
        FileStoreTable table = open.table().copy(step.schema());
        BinaryRow partition = requireNonNull(rule.partitions().of(task));
        TableSupport.checkPartition(table, partition);
        Path path = table.store()
                .pathFactory()
                .createDataFilePathFactory(partition, BucketMode.UNAWARE_BUCKET)
                .newPath();
        try {
            OptionalLong length = file.copyTo(() -> table.fileIO().newOutputStream(path, false));
            if (length.isEmpty()) {
                table.fileIO().deleteQuietly(path);
                return null;
            }
            DataFileMeta meta = FileMetaUtils.constructFileMeta(
                    path.getName(),
                    length.getAsLong(),
                    path,
                    FileMetaUtils.createSimpleStatsExtractor(
                            withoutStatistics(table, file.columnsWithPartialStatistics()), "parquet"),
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

    @Override
    public void close() {
        if (open != null) {
            open.close();
        }
    }
}
