package dev.lakeferry.sink.internal.before;

import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/**
 * Copies a partition's small changelog files, byte for byte, into one file. Each keeps its entry in the manifest, under a
 * name that says where in that file it lies. The names are those of Paimon's {@code CompactedChangelogPathResolver}, and
 * paimon-flink's readers have the formats that open them.
 */
final class ChangelogJoiner implements FileMerger {
    private record Part(int bucket, DataFileMeta file, Path path) {}

    private final FileStoreTable table;

    ChangelogJoiner(FileStoreTable table) {
        this.table = table;
    }

    @Override
    public List<WriteResult> merge(BinaryRow partition, List<WriteResult> results, Consumer<Path> replaced)
            throws IOException {
        Map<String, DataFileMeta> renamed = new HashMap<>();
        for (List<Part> group : groups(partition, results)) {
            if (group.size() > 1) {
                join(group, renamed);
                group.forEach(part -> replaced.accept(part.path()));
            }
        }
        return results.stream()
                .map(result -> new WriteResult(
                        rename((CommitMessageImpl) result.message(), renamed), result.basis(), result.snapshot()))
                .toList();
    }

    /** The small files, in groups that each reach the target size. */
    private List<List<Part>> groups(BinaryRow partition, List<WriteResult> results) {
        CoreOptions options = table.coreOptions();
        List<List<Part>> groups = new ArrayList<>();
        long room = 0;
        for (WriteResult result : results) {
            var message = (CommitMessageImpl) result.message();
            DataFilePathFactory paths =
                    table.store().pathFactory().createDataFilePathFactory(partition, message.bucket());
            List<DataFileMeta> files =
                    new ArrayList<>(message.newFilesIncrement().changelogFiles());
            files.addAll(message.compactIncrement().changelogFiles());
            files.removeIf(file -> file.fileSize() >= options.compactionFileSize(false));
            for (DataFileMeta file : files) {
                if (room <= 0) {
                    groups.add(new ArrayList<>());
                    room = options.targetFileSize(false);
                }
                groups.get(groups.size() - 1).add(new Part(message.bucket(), file, paths.toPath(file)));
                room -= file.fileSize();
            }
        }
        return groups;
    }

    /** The joined file lies in the folder of its first part, and has that part's name. */
    private void join(List<Part> parts, Map<String, DataFileMeta> renamed) throws IOException {
        Part first = parts.get(0);
        String stem = "compacted-changelog-" + UUID.randomUUID() + "$" + first.bucket() + "-"
                + first.file().fileSize();
        String extension = ".cc-" + first.file().fileFormat();
        Path folder = first.path().getParent();
        try (OutputStream out = table.fileIO().newOutputStream(new Path(folder, stem + extension), false)) {
            long offset = 0;
            for (Part part : parts) {
                long length = part.file().fileSize();
                try (InputStream in = table.fileIO().newInputStream(part.path())) {
                    if (in.transferTo(out) != length) {
                        throw new IOException(
                                "%s does not have the %s bytes that were written.".formatted(part.path(), length));
                    }
                }
                String name = (offset == 0 ? stem : stem + "-" + offset + "-" + length) + extension;
                DataFileMeta file = part.file().rename(name);
                renamed.put(
                        part.file().fileName(),
                        file.externalPath().isPresent()
                                ? file.newExternalPath(new Path(folder, name).toString())
                                : file);
                offset += length;
            }
        }
    }

    private static CommitMessage rename(CommitMessageImpl message, Map<String, DataFileMeta> renamed) {
        DataIncrement data = message.newFilesIncrement();
        CompactIncrement compaction = message.compactIncrement();
        return new CommitMessageImpl(
                message.partition(),
                message.bucket(),
                message.totalBuckets(),
                new DataIncrement(
                        data.newFiles(),
                        data.deletedFiles(),
                        rename(data.changelogFiles(), renamed),
                        data.newIndexFiles(),
                        data.deletedIndexFiles()),
                new CompactIncrement(
                        compaction.compactBefore(),
                        compaction.compactAfter(),
                        rename(compaction.changelogFiles(), renamed),
                        compaction.newIndexFiles(),
                        compaction.deletedIndexFiles()));
    }

    private static List<DataFileMeta> rename(List<DataFileMeta> files, Map<String, DataFileMeta> renamed) {
        return files.stream()
                .map(file -> renamed.getOrDefault(file.fileName(), file))
                .toList();
    }
}
