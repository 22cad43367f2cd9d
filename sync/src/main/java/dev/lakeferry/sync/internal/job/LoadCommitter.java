package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sync.internal.lineage.FileChanges;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.LoadBranch;
import dev.lakeferry.sync.internal.table.SavedLoad;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.Set;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits the parts of a load to its {@link LoadBranch}. Each lands only on the one before, so two runs cannot mix theirs. */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class LoadCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(LoadCommitter.class);

    private final SyncStep step;
    private final FileStoreTable target;
    private final LoadBranch branch;

    LoadCommitter(SyncStep step, FileStoreTable target) {
        this.step = step;
        this.target = target;
        this.branch = new LoadBranch(target);
    }

    void save(@Nullable SavedLoad previous, SavedLoad next, FileChanges changes) throws Exception {
        step.sync().checkTarget(TargetState.of(target));
        Snapshot latest = latestAfter(previous);
        FileStoreTable table = branch.forCommit();
        try (TableCommitImpl commit = ExactCommit.after(latest == null ? 0 : latest.id(), table)
                .newCommit(step.sync().run())) {
            commit.ignoreEmptyCommit(false)
                    .commit(new ManifestCommittable(
                            step.number(), null, changes.on(table, latest), next.toProperties()));
        }
        LOG.info(
                "Saved the load of {} so far: {} bytes of the source.",
                step.sync().request().target(),
                next.bytes());
    }

    /** All that is saved. It may have lain for days, so each file is looked for. */
    FileChanges whole(SavedLoad last) throws IOException {
        Set<String> missing = branch.missingFiles();
        if (!missing.isEmpty()) {
            throw new IOException(
                    "Cannot commit the load of %s: %s of its saved files were deleted, and are written again."
                            .formatted(step.sync().request().target(), missing.size()));
        }
        var all = new FileChanges().write(branch.contents());
        var unused = latestAfter(last);
        return all;
    }

    private @Nullable Snapshot latestAfter(@Nullable SavedLoad expected) throws IOException {
        Snapshot latest = branch.latest();
        SavedLoad found = SavedLoad.of(latest);
        if (expected == null ? latest != null : (found == null || !found.id().equals(expected.id()))) {
            throw new IOException(
                    "Cannot go on with the load of %s: another job has changed its saved work, so it is planned again."
                            .formatted(step.sync().request().target()));
        }
        return latest;
    }
}
