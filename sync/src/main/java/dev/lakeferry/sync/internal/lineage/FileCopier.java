package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.engine.S3Object;
import dev.lakeferry.source.engine.WholeParquetFile;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.stats.SimpleStatsConverter;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Copies whole files into the target's folder, on a reader's fetcher thread. Never a move or a link: the source may expire them. */
final class FileCopier {
    private final ServerCopy server = new ServerCopy();

    /**
     * The copy, for the step's commit; null if the file must be read as rows.
     *
     * @param object the file, if its store might copy it
     */
    @Nullable
    CommitMessage copy(WholeParquetFile file, @Nullable S3Object object, FileStoreTable table, BinaryRow partition)
            throws IOException {
        TableSupport.checkPartition(table, partition);
        Path path = table.store()
                .pathFactory()
                .createDataFilePathFactory(partition, BucketMode.UNAWARE_BUCKET)
                .newPath();
        try {
            OptionalLong length = write(file, object, table.fileIO(), path);
            if (length.isEmpty()) {
                table.fileIO().deleteQuietly(path);
                return null;
            }
            DataFileMeta meta =
                    describe(withoutStatistics(table, file.columnsWithPartialStatistics()), path, length.getAsLong());
            return FileMetaUtils.createCommitMessage(
                    partition, table.coreOptions().bucket(), List.of(meta));
        } catch (IOException | RuntimeException e) {
            table.fileIO().deleteQuietly(path);
            throw e;
        }
    }

    private OptionalLong write(WholeParquetFile file, @Nullable S3Object object, FileIO target, Path path)
            throws IOException {
        if (object != null && file.unchanged() && server.reaches(object, target, path)) {
            // Its pages are still read and checked. Only the upload is spared.
            OptionalLong checked = file.copyTo(OutputStream::nullOutputStream);
            if (checked.isEmpty() || server.copy(object, checked.getAsLong(), target, path)) {
                return checked;
            }
        }
        return file.copyTo(() -> target.newOutputStream(path, false));
    }

    /** From the copy's own footer. Paimon's helper for this would read the schema's file again each time. */
    private static DataFileMeta describe(FileStoreTable table, Path path, long bytes) throws IOException {
        var footer = FileMetaUtils.createSimpleStatsExtractor(table, "parquet")
                .extractWithFileInfo(table.fileIO(), path, bytes);
        return DataFileMeta.forAppend(
                path.getName(),
                bytes,
                footer.getRight().getRowCount(),
                new SimpleStatsConverter(table.schema().logicalRowType()).toBinaryAllMode(footer.getLeft()),
                0,
                0,
                table.schema().id(),
                List.of(),
                null,
                FileSource.APPEND,
                null,
                null,
                null,
                null);
    }

    /** Paimon would take the statistics of some row groups for those of the whole file, and filters would lose rows. */
    private static FileStoreTable withoutStatistics(FileStoreTable table, Set<String> columns) {
        Map<String, String> options = new HashMap<>(table.schema().options());
        columns.forEach(column -> options.put("fields.%s.stats-mode".formatted(column), "none"));
        return table.copy(table.schema().copy(options));
    }
}
