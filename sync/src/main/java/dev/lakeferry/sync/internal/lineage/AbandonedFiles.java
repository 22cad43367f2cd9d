package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.RemoteIterator;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the files of tries that failed or were killed. It runs after a commit, since every other try from the same position
 * is then bound to fail, even if its job still runs.
 */
@Internal
public final class AbandonedFiles {
    private static final Logger LOG = LoggerFactory.getLogger(AbandonedFiles.class);

    private AbandonedFiles() {}

    /**
     * Looks for such files, and deletes them.
     *
     * @param before the target as it was before the commit
     * @param load whether to look in all folders, and not only in those that the commit wrote to
     * @param ownToo whether the attempt's writers are closed, so that its own uncommitted files are abandoned as well
     */
    public static void delete(
            FileStoreTable table,
            TargetState before,
            Attempt attempt,
            List<CommitMessage> committed,
            boolean load,
            boolean ownToo)
            throws IOException {
        Set<Path> folders = load
                ? Set.of(table.store().pathFactory().dataFilePath())
                : committed.stream()
                        .map(message -> table.store().pathFactory().bucketPath(message.partition(), message.bucket()))
                        .collect(Collectors.toSet());
        Set<String> used = new HashSet<>();
        for (CommitMessage message : committed) {
            var bucket = (CommitMessageImpl) message;
            Stream.concat(
                            bucket.newFilesIncrement().newFiles().stream(),
                            bucket.compactIncrement().compactAfter().stream())
                    .forEach(file -> note(file, used));
        }
        List<Path> abandoned = new ArrayList<>();
        for (Path folder : folders) {
            for (RemoteIterator<FileStatus> files = table.fileIO().listFilesIterative(folder, load);
                    files.hasNext(); ) {
                Path path = files.next().getPath();
                String name = path.getName();
                if (name.contains(attempt.baseMark())
                        && (ownToo || !name.contains(attempt.ownMark()))
                        && !used.contains(name)) {
                    abandoned.add(path);
                }
            }
        }
        // A branch may hold a commit that was since rolled back here. Paimon's orphan cleaning can tell.
        if (abandoned.isEmpty() || !table.branchManager().branches().isEmpty()) {
            return;
        }
        for (Snapshot snapshot : mayHoldALostCommit(table, before)) {
            TargetFiles.entries(table, snapshot, null, name -> name.contains(attempt.baseMark()))
                    .forEachRemaining(entry -> note(entry.file(), used));
        }
        abandoned.removeIf(path -> used.contains(path.getName()));
        table.fileIO().deleteFilesQuietly(abandoned);
        LOG.info("Deleted {} files that earlier tries left in {}.", abandoned.size(), table.name());
    }

    /** A try may have been committed after all, in a snapshot that has expired with its position. */
    private static List<Snapshot> mayHoldALostCommit(FileStoreTable table, TargetState before) {
        long recorded = before.recorded() == null ? 0 : before.recorded().id();
        return Stream.concat(
                        Stream.ofNullable(table.snapshotManager().earliestSnapshot()),
                        table.tagManager().taggedSnapshots().stream())
                .filter(snapshot -> snapshot.id() > recorded)
                .toList();
    }

    private static void note(DataFileMeta file, Set<String> names) {
        names.add(file.fileName());
        names.addAll(file.extraFiles());
    }
}
