package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.lineage.GroupPlanner;
import dev.lakeferry.sync.internal.table.LoadBranch;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ReloadRule;
import dev.lakeferry.sync.internal.table.SavedLoad;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.Set;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans a load, which goes on from the work that an earlier try has saved if that is still right. */
final class LoadPlanner {
    private static final Logger LOG = LoggerFactory.getLogger(LoadPlanner.class);

    private final SyncContext sync;
    private final StepPlanner planner;
    private final int channels;

    /** @param to the snapshot that is loaded. With buckets it is the saved one, since their files do not tell their sources */
    record Load(
            StepPages pages, @Nullable Long to, @Nullable SavedLoad saved) {}

    LoadPlanner(SyncContext sync, StepPlanner planner, int channels) {
        this.sync = sync;
        this.planner = planner;
        this.channels = channels;
    }

    /** @param target at the step's schema */
    Load plan(Table source, ReadSpec read, FileStoreTable target, TargetState state, @Nullable Long goal)
            throws IOException {
        var branch = new LoadBranch(target);
        if (branch.exists()) {
            Load resumed = null;
            try {
                resumed = resume(source, read, target, branch, state, goal);
            } catch (IOException | RuntimeException e) {
                if (!LoadBranch.isGone(e)) {
                    throw e;
                }
            }
            if (resumed != null) {
                FailureClassifier.notice(
                        sync.run(),
                        "Going on with the saved load of %s."
                                .formatted(sync.request().source()));
                return resumed;
            }
            LOG.info(
                    "The saved load of {} no longer fits, or has lost files, so it starts over.",
                    sync.request().source());
            branch.drop();
        }
        return new Load(
                labelled()
                        ? StepPages.of(
                                source,
                                new GroupPlanner(source, read, planner, target, null).compare(goal, Set.of()),
                                sync.request().policy().budget())
                        : rows(source, read, goal, StepPlan.START),
                goal,
                null);
    }

    private @Nullable Load resume(
            Table source,
            ReadSpec read,
            FileStoreTable target,
            LoadBranch branch,
            TargetState state,
            @Nullable Long goal)
            throws IOException {
        Snapshot latest = branch.latest();
        SavedLoad saved = SavedLoad.of(latest);
        if (saved == null || !saved.basePositionId().equals(state.id()) || !fits(saved.to(), source, target)) {
            return null;
        }
        // The target may have been altered since the last save.
        var unused = branch.forCommit();
        Set<String> missing = branch.missingFiles();
        if (labelled()) {
            return new Load(
                    StepPages.of(
                            source,
                            new GroupPlanner(source, read, planner, branch.table(), latest).compare(goal, missing),
                            sync.request().policy().budget()),
                    goal,
                    saved);
        }
        Long to = saved.to().snapshotId();
        return missing.isEmpty() && !saved.to().expiredIn(source)
                ? new Load(rows(source, read, to, saved.cursor()), to, saved)
                : null;
    }

    private boolean fits(Position saved, Table source, FileStoreTable target) {
        if (!saved.tableUuid().equals(TableLoader.uuid(source))
                || !saved.definition().equals(sync.definition())) {
            return false;
        }
        TableSchema then = target.schemaManager().schema(saved.schemaId());
        CoreOptions options = CoreOptions.fromMap(then.options());
        return options.bucket() == target.coreOptions().bucket()
                && options.deletionVectorsEnabled() == target.coreOptions().deletionVectorsEnabled()
                && !ReloadRule.changed(source, sync.definition(), saved, then, target.schema());
    }

    /** A load can be saved only between two pages, so they are short. */
    private StepPages rows(Table source, ReadSpec read, @Nullable Long to, long cursor) {
        PlanLimits limits = sync.request().policy().budget();
        return StepPages.of(planner.load(
                source,
                read,
                to,
                new PlanLimits(Math.min(limits.pageTasks(), 2 * channels), limits.joinedRows()),
                cursor));
    }

    private boolean labelled() {
        return sync.buckets() == BucketMode.BUCKET_UNAWARE;
    }
}
