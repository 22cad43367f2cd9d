package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sync.internal.lineage.FileChanges;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.PositionPin;
import dev.lakeferry.sync.internal.table.ResyncTag;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes a step's rows and its position in one snapshot, and only onto the position that it was planned from. */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class StepCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(StepCommitter.class);
    private static final int ATTEMPTS = 10;

    private final SyncStep step;
    private final SyncContext sync;
    private final FileStoreTable table;

    StepCommitter(SyncStep step, FileStoreTable table) {
        this.step = step;
        this.sync = step.sync();
        this.table = table;
    }

    /** Returns the target as it was just before. */
    TargetState publish(Position to, FileChanges changes) throws Exception {
        for (int attempt = 1; ; attempt++) {
            TargetState state = TargetState.of(table);
            sync.checkTarget(state);
            List<CommitMessage> messages = stillValid(state, changes);
            boolean compaction = step.kind() == SyncStep.Kind.COMPACTION && !messages.isEmpty();
            if (state.position() == null) {
                PositionPin.move(table, state.latestId() + 1);
            }
            if (sync.resyncs(state) && sync.resyncTag() != null && state.latest() != null) {
                ResyncTag.keep(table, sync.resyncTag(), state.latest());
            }
            try (TableCommitImpl commit =
                    ExactCommit.after(state.latestId(), table).newCommit(sync.run())) {
                commit.ignoreEmptyCommit(compaction).withOverwrite(step.overwrite() ? Map.of() : null);
                commit.commit(
                        new ManifestCommittable(step.number(), step.span().watermark(), messages, to.toProperties()));
            } catch (RuntimeException e) {
                // Only a race that another commit won is handled here. For the rest, a restart reads what is in the
                // table.
                TargetState after = TargetState.of(table);
                boolean raced = after.filesSince(table, state.latest(), step::knows) != TargetState.Files.UNTOUCHED;
                if (!after.id().equals(to.id())) {
                    if (attempt < ATTEMPTS && after.latestId() != state.latestId()) {
                        LOG.warn(
                                "Another commit to {} came before that of Iceberg snapshot {}. Trying again.",
                                sync.request().target(),
                                to.snapshotId(),
                                sync.request().target().failure("commit to", e));
                        continue;
                    }
                    throw e;
                }
                if (!raced) {
                    throw e;
                }
                LOG.info(
                        "Left out a compaction of {}: another job committed first.",
                        sync.request().target());
            }

            PositionPin.move(table, state.latestId() + 1);
            if (PositionPin.needsTag(state.schema())) {
                PositionPin.tag(table, TargetState.of(table));
            }
            LOG.info(
                    "Committed Iceberg snapshot {} to {} as Paimon snapshot {}.",
                    to.snapshotId(),
                    sync.request().target(),
                    state.latestId() + 1);
            return state;
        }
    }

    /** What may be committed of the writers' files, now that other jobs may have worked on the table. */
    private List<CommitMessage> stillValid(TargetState state, FileChanges changes) throws IOException {
        if (!state.id().equals(step.base().positionId())) {
            throw again("its position has moved");
        }
        List<CommitMessage> written = changes.on(table, step.overwrite() ? null : state.latest());
        if (step.overwrite()) {
            // Readers of compacted-full look for a compaction's own snapshot.
            CoreOptions options = table.coreOptions();
            boolean apart = options.fullCompactionDeltaCommits() != null && !options.needLookup();
            return apart
                    ? written
                    : written.stream().map(StepCommitter::compacted).toList();
        }
        if (sync.buckets() == BucketMode.BUCKET_UNAWARE) {
            return step.kind() == SyncStep.Kind.COMPACTION ? FileChanges.asCompaction(written) : written;
        }
        return switch (state.filesSince(table, step.base().snapshot(), step::knows)) {
            case UNTOUCHED -> written;
            // A deletion vector for a file that is gone would leave its rows showing. The next step's writers compact
            // anew.
            case COMPACTED -> Commits.newFiles(written);
            case REPLACED -> throw again("another job has replaced its files");
        };
    }

    private IOException again(String reason) {
        return new IOException("Cannot commit to %s: %s, so the step is done again."
                .formatted(sync.request().target(), reason));
    }

    /**
     * A bucket's files as its compaction left them. Paimon would commit that compaction as a second snapshot, and until
     * then a table with deletion vectors would read as empty.
     */
    private static CommitMessage compacted(CommitMessage message) {
        var bucket = (CommitMessageImpl) message;
        DataIncrement data = bucket.newFilesIncrement();
        CompactIncrement compaction = bucket.compactIncrement();
        Map<String, DataFileMeta> files = new LinkedHashMap<>();
        data.newFiles().forEach(file -> files.put(file.fileName(), file));
        compaction.compactBefore().forEach(file -> files.remove(file.fileName()));
        compaction.compactAfter().forEach(file -> files.put(file.fileName(), file));
        List<IndexFileMeta> indexes = new ArrayList<>(data.newIndexFiles());
        indexes.addAll(compaction.newIndexFiles());
        return new CommitMessageImpl(
                bucket.partition(),
                bucket.bucket(),
                bucket.totalBuckets(),
                new DataIncrement(List.copyOf(files.values()), List.of(), List.of(), indexes, List.of()),
                CompactIncrement.emptyIncrement());
    }
}
