package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.paimon.Bucket;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.List;
import java.util.Set;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits compactions at the end of input, as a batch job of any other engine would: under the identifier {@code
 * Long.MAX_VALUE}, which readers of {@code compacted-full} accept. That identifier must not stand under the run's own
 * user, where it would tell a restore that the checkpoint is older than the table.
 */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class LastCompaction {
    private static final Logger LOG = LoggerFactory.getLogger(LastCompaction.class);
    private static final int ATTEMPTS = 5;

    private final TableAccess access;
    private final FileStoreTable table;
    private final String commitUser;

    LastCompaction(TableAccess access, FileStoreTable table, String runUser) {
        this.access = access;
        this.table = table;
        this.commitUser = runUser + "-compaction";
    }

    void commit(List<WriteResult> compactions) throws Exception {
        if (!compactions.isEmpty()) {
            List<CommitMessage> messages = WriteResult.messages(compactions);
            try (TableCommitImpl commit = table.newCommit(commitUser)) {
                new CommitGuard(table, compactions).during(commit, () -> commit.commit(Long.MAX_VALUE, messages));
            }
            LOG.info(
                    "Committed the last compaction of {} as snapshot {}.",
                    access,
                    CommitHistory.latestIdOf(table.snapshotManager(), commitUser));
        }
    }

    /** Does again what was left out. The writers have ended, and rows or changelog would stay hidden. */
    void redo(Set<Bucket> buckets) throws Exception {
        if (buckets.isEmpty() || !BucketWriters.dependsOnCompaction(table.coreOptions())) {
            return;
        }
        String[] folders = {System.getProperty("java.io.tmpdir")};
        for (int attempt = 1; ; attempt++) {
            try (var writers =
                    new TrackedWriters(table, commitUser, WriteMode.MERGE, Placement.of(table.schema()), folders)) {
                writers.resumeCompaction((partition, number) -> buckets.contains(new Bucket(partition, number)));
                commit(writers.prepareLastCommit());
                return;
            } catch (RuntimeException e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
                LOG.warn("The last compaction of {} failed. Trying again.", access, access.failure("compact", e));
            }
        }
    }
}
