package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes a leg's rows and its position in one snapshot, and only onto the position that it was planned from. */
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class LegCommit {
    private static final Logger LOG = LoggerFactory.getLogger(LegCommit.class);
    private static final int ATTEMPTS = 10;
    // Paimon expires no snapshot that a consumer has yet to read, so this keeps the position alive.
    private static final String PIN = "lakeferry-sync";

    private final Mirror mirror;
    private final FileStoreTable table;

    public LegCommit(Mirror mirror, FileStoreTable table) {
        this.mirror = mirror;
        this.table = table;
    }

    public void publish(Leg leg, List<CommitMessage> written) throws Exception {
        List<CommitMessage> messages =
                leg.overwrite() ? written.stream().map(LegCommit::compacted).toList() : written;
        for (int attempt = 1; ; attempt++) {
            Position.Found found = Position.find(table);
            mirror.checkTarget(found);
            if (!found.id().equals(leg.fromId())) {
                throw new IOException("Cannot commit to %s: an earlier attempt of this run has moved its position."
                        .formatted(mirror.request().target()));
            }
            if (found.position() == null) {
                pin(found.latestId() + 1);
            }
            List<CommitMessage> all = new ArrayList<>(removals(leg));
            all.addAll(messages);
            try (TableCommitImpl commit =
                    ExactCommit.after(found.latestId(), table).newCommit(mirror.run())) {
                commit.ignoreEmptyCommit(false).withOverwrite(leg.overwrite() ? Map.of() : null);
                commit.commit(new ManifestCommittable(
                        leg.number(), null, all, leg.to().toProperties()));
                pin(found.latestId() + 1);
                return;
            } catch (RuntimeException e) {
                // Only a race that another commit won is tried again. For the rest, a restart reads what is in the
                // table.
                Position.Found after = Position.find(table);
                if (attempt == ATTEMPTS
                        || after.latestId() == found.latestId()
                        || after.id().equals(leg.to().id())) {
                    throw e;
                }
            }
        }
    }

    /** Commits merged small files. They change no row, so if their inputs are gone they are dropped. */
    void compact(Leg leg, List<CommitMessage> merged) throws Exception {
        for (CommitMessage message : merged) {
            try (TableCommitImpl commit = table.newCommit(mirror.run() + "-compaction")) {
                commit.commit(leg.number(), List.of(message));
            } catch (RuntimeException e) {
                LOG.info(
                        "Left out a compaction of {}.",
                        table.name(),
                        mirror.request().target().failure("compact", e));
            }
        }
    }

    private void pin(long snapshotId) {
        table.consumerManager().resetConsumer(PIN, new Consumer(snapshotId));
    }

    /** The files that the replaced partitions hold now. */
    private List<CommitMessage> removals(Leg leg) {
        if (leg.replaced().isEmpty()) {
            return List.of();
        }
        Set<BinaryRow> replaced = Set.copyOf(leg.replaced());
        return table.store().newScan().withPartitionFilter(leg.replaced()).plan().files().stream()
                .filter(file -> replaced.contains(file.partition()))
                .<CommitMessage>map(file -> new CommitMessageImpl(
                        file.partition(),
                        file.bucket(),
                        file.totalBuckets(),
                        new DataIncrement(List.of(), List.of(file.file()), List.of()),
                        CompactIncrement.emptyIncrement()))
                .toList();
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
