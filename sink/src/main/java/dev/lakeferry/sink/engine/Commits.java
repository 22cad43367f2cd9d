package dev.lakeferry.sink.engine;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.tag.TagBatchCreation;

/**
 * Takes commit messages and snapshots apart, for the sink's committer and for sync's. Paimon commits new files in one
 * snapshot and compactions in the next, so a crash or another job's commit can fall between them.
 */
@Internal
public final class Commits {
    private Commits() {}

    public static List<CommitMessage> newFiles(List<CommitMessage> messages) {
        return messages.stream()
                .map(CommitMessageImpl.class::cast)
                .filter(message -> !message.newFilesIncrement().isEmpty())
                .map(message -> with(message, message.newFilesIncrement(), CompactIncrement.emptyIncrement()))
                .toList();
    }

    public static List<CommitMessage> compactions(List<CommitMessage> messages) {
        return messages.stream()
                .map(CommitMessageImpl.class::cast)
                .filter(message -> !message.compactIncrement().isEmpty())
                .map(message -> with(message, DataIncrement.emptyIncrement(), message.compactIncrement()))
                .toList();
    }

    /** The data files that the messages add, apart from those that compaction made. */
    public static Stream<DataFileMeta> dataFiles(List<CommitMessage> messages) {
        return messages.stream()
                .flatMap(message -> ((CommitMessageImpl) message).newFilesIncrement().newFiles().stream());
    }

    public static long bytes(List<CommitMessage> messages) {
        return dataFiles(messages).mapToLong(DataFileMeta::fileSize).sum();
    }

    /**
     * The lowest commit identifier, from {@code identifier} on, that readers of {@code compacted-full} take for a full
     * compaction. Give it to the commit of {@link BucketWriters#prepareLastCommit}.
     */
    public static long nextFullIdentifier(CoreOptions options, long identifier) {
        Integer every = options.fullCompactionDeltaCommits();
        return every == null || every <= 1 ? identifier : identifier + Math.floorMod(-identifier, every);
    }

    /** The identifier of a user's latest commit, or {@code Long.MIN_VALUE}. */
    static long latestIdentifier(FileStoreTable table, String commitUser) {
        return table.snapshotManager()
                .latestSnapshotOfUserFromFilesystem(commitUser)
                .map(Snapshot::commitIdentifier)
                .orElse(Long.MIN_VALUE);
    }

    /** Makes the tag that {@code tag.automatic-creation=batch} asks for at the end of a job's input. */
    public static void tagEndOfInput(FileStoreTable table) {
        if (table.coreOptions().tagCreationMode() == CoreOptions.TagCreationMode.BATCH) {
            new TagBatchCreation(table).createTag();
        }
    }

    /**
     * The properties that a snapshot's commit user wrote. Paimon copies an earlier snapshot's properties when it compacts
     * manifests, replaces a manifest list, or rolls back by a new snapshot. It gives all of these the commit identifier
     * {@code Long.MAX_VALUE}, which no commit of ours with properties has ever had, or may have.
     */
    public static Map<String, String> ownProperties(Snapshot snapshot) {
        Map<String, String> properties = snapshot.properties();
        return properties == null || snapshot.commitIdentifier() == Long.MAX_VALUE ? Map.of() : properties;
    }

    private static CommitMessage with(CommitMessage bucket, DataIncrement data, CompactIncrement compaction) {
        return new CommitMessageImpl(bucket.partition(), bucket.bucket(), bucket.totalBuckets(), data, compaction);
    }

    /** Whether this snapshot of a keyed table has files that no compaction has taken up yet. */
    public static boolean hasUncompactedFiles(FileStoreTable table, Snapshot snapshot) {
        return !table.primaryKeys().isEmpty()
                && table.store()
                        .newScan()
                        .withSnapshot(snapshot)
                        .withLevel(0)
                        .dropStats()
                        .readFileIterator()
                        .hasNext();
    }
}
