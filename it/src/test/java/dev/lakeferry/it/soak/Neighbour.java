package dev.lakeferry.it.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.PostponedRows;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.HintFileUtils;
import org.apache.paimon.utils.SnapshotManager;

/** Another job that does Paimon's own upkeep on the soak's target. None of it changes a row, and no fault strikes it. */
final class Neighbour {
    private static final String USER = "neighbour";
    private static final String STRICT = CoreOptions.COMMIT_STRICT_MODE_LAST_SAFE_SNAPSHOT.key();

    private final Path target;
    private final Path scratch;
    private final Map<String, List<String>> rowsByTag = new TreeMap<>();
    private final Map<String, Integer> done = new TreeMap<>();

    Neighbour(Path target, Path scratch) {
        this.target = target;
        this.scratch = scratch;
    }

    /** Without {@code fully}, Paimon chooses the files. A table with no buckets has all of its files merged either way. */
    void compact(boolean fully) throws Exception {
        FileStoreTable table = table();
        if (table.bucketMode() == BucketMode.POSTPONE_MODE) {
            replayPostponedRows();
            return;
        }
        // Without this, Paimon would commit a compaction that has missed a deletion vector, as docs/sink-commits.md
        // warns.
        if (table.coreOptions().deletionVectorsEnabled() && !table.primaryKeys().isEmpty()) {
            table = table.copy(
                    Map.of(STRICT, "" + table.latestSnapshot().map(Snapshot::id).orElse(0L)));
        }
        List<CommitMessage> messages =
                table.bucketMode() == BucketMode.BUCKET_UNAWARE ? mergeFiles(table) : compactBuckets(table, fully);
        Long before = table.snapshotManager().latestSnapshotId();
        try (var commit = table.newCommit(USER)) {
            commit.commit(messages);
        } catch (RuntimeException e) {
            if (ExceptionUtils.findThrowableWithMessage(e, "conflicts detected").isEmpty()
                    && ExceptionUtils.findThrowableWithMessage(e, "commit.strict-mode")
                            .isEmpty()) {
                throw e;
            }
            count("lost a race to compact");
        }
        countIfCommitted(before, fully ? "compacted fully" : "compacted");
    }

    /** Readers see postponed rows only once another job has given them buckets. */
    void replayPostponedRows() {
        FileStoreTable table = table();
        if (table.bucketMode() == BucketMode.POSTPONE_MODE) {
            Long before = table.snapshotManager().latestSnapshotId();
            PostponedRows.compact(table);
            countIfCommitted(before, "replayed postponed rows");
        }
    }

    void compactManifests() throws Exception {
        FileStoreTable table = table();
        Long before = table.snapshotManager().latestSnapshotId();
        if (before != null) {
            try (var commit = table.newCommit(USER)) {
                commit.compactManifests();
            }
            countIfCommitted(before, "compacted manifests");
        }
    }

    /** Expires all that Paimon lets it, but the latest snapshot. */
    void expire() {
        expireAllBut(1);
    }

    /** Expires what came before the last snapshot of another job, as a retention time longer than any stop would. */
    void expireBeforeTheJobsLastCommit() {
        List<Snapshot> snapshots = PaimonTables.snapshots(table());
        int last = snapshots.size() - 1;
        while (last > 0 && snapshots.get(last).commitUser().equals(USER)) {
            last--;
        }
        expireAllBut(Math.max(1, snapshots.size() - last));
    }

    void tag() {
        FileStoreTable table = table();
        Long latest = table.snapshotManager().latestSnapshotId();
        if (latest != null) {
            String name = "tag-" + rowsByTag.size();
            table.createTag(name, latest);
            rowsByTag.put(name, tagged(name));
            count("tagged");
        }
    }

    /** Nothing that the job cleans up may be a file that a tag needs. */
    void assertTagsKeptTheirRows() {
        rowsByTag.forEach((name, rows) -> assertThat(tagged(name)).as(name).isEqualTo(rows));
    }

    /** How often each kind of upkeep changed the table. */
    Map<String, Integer> done() {
        return new TreeMap<>(done);
    }

    private List<CommitMessage> compactBuckets(FileStoreTable table, boolean fully) throws Exception {
        try (IOManager files = IOManager.create(scratch.toString());
                var write = table.newWrite(USER).withIOManager(files)) {
            for (BucketEntry entry : table.store().newScan().readBucketEntries()) {
                write.compact(entry.partition(), entry.bucket(), fully);
            }
            return write.prepareCommit();
        }
    }

    private static List<CommitMessage> mergeFiles(FileStoreTable table) throws Exception {
        Map<BinaryRow, List<DataFileMeta>> byPartition = table.store().newScan().plan().files().stream()
                .collect(Collectors.groupingBy(
                        ManifestEntry::partition, Collectors.mapping(ManifestEntry::file, Collectors.toList())));
        List<CommitMessage> messages = new ArrayList<>();
        var write = (BaseAppendFileStoreWrite) table.store().newWrite(USER);
        if (table.coreOptions().rowTrackingEnabled()) {
            write.withWriteType(SpecialFields.rowTypeWithRowTracking(table.rowType()));
        }
        try {
            for (var partition : byPartition.entrySet()) {
                if (partition.getValue().size() > 1) {
                    messages.add(
                            new AppendCompactTask(partition.getKey(), partition.getValue()).doCompact(table, write));
                }
            }
        } finally {
            write.close();
        }
        return messages;
    }

    private void expireAllBut(int wanted) {
        FileStoreTable table = table();
        SnapshotManager snapshots = table.snapshotManager();
        // A crash after a commit leaves the hint behind, and Paimon reads no table whose hinted snapshot and the next
        // have expired. Its default of ten retained snapshots keeps real tables from that.
        Long hinted = HintFileUtils.readHint(table.fileIO(), HintFileUtils.LATEST, snapshots.snapshotDirectory());
        if (hinted == null) {
            return;
        }
        int kept = Math.max(wanted, Math.toIntExact(snapshots.latestSnapshotId() - hinted + 1));
        int expired = table.newExpireSnapshots()
                .config(ExpireConfig.builder()
                        .snapshotRetainMin(kept)
                        .snapshotRetainMax(kept)
                        .snapshotTimeRetain(Duration.ZERO)
                        .snapshotMaxDeletes(Integer.MAX_VALUE)
                        .build())
                .expire();
        if (expired > 0) {
            count("expired");
        }
    }

    private List<String> tagged(String name) {
        return TargetRows.rows(table().copy(Map.of("scan.tag-name", name)));
    }

    private void countIfCommitted(Long before, String upkeep) {
        if (PaimonTables.snapshots(table()).stream()
                .anyMatch(snapshot -> (before == null || snapshot.id() > before)
                        && snapshot.commitUser().equals(USER))) {
            count(upkeep);
        }
    }

    private void count(String upkeep) {
        done.merge(upkeep, 1, Integer::sum);
    }

    private FileStoreTable table() {
        return PaimonTables.load(target);
    }
}
