package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.LoadBranch;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ResumeTags;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at one table's source and target, and plans its next step. {@link TableDriver} decides when, one call at a time. */
final class TablePlanner implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(TablePlanner.class);
    /** The search for small files reads all of the target's manifests, and may take this share of the time. */
    private static final int MERGE_SEARCH_SHARE = 10;

    private final SyncContext sync;
    private final TableLoader loader;
    private final TargetWatch target;
    private final SyncStepPlanner steps;
    private final TableMetrics metrics;
    private @Nullable Look last;
    private List<Object> seen = List.of();
    private @Nullable SyncStep committed;
    private boolean first = true;
    private boolean compacts = true;
    private boolean mergeOwed;
    private long mergeAt = System.nanoTime();
    private long number;
    /** Where a run with {@code --once} ends: the head as first seen. */
    private @Nullable Long end;

    /** Both tables at one moment, and whether the target lacks nothing up to the goal. */
    record Look(Table source, TargetState state, @Nullable Snapshot goal, boolean reached) {}

    TablePlanner(SyncContext sync, int channels, TableMetrics metrics) {
        this.sync = sync;
        this.loader = sync.request().source().open();
        this.target = new TargetWatch(sync);
        this.steps = new SyncStepPlanner(sync, channels);
        this.metrics = metrics;
    }

    SyncContext sync() {
        return sync;
    }

    FileStoreTable targetTable() throws IOException {
        return target.open().table();
    }

    /** Whether the source is just as at the last look. It costs no look at the target. */
    boolean sourceUnchanged() {
        return TableLoader.version(loader.load()).equals(seen);
    }

    /** Null if the source is another table now, and is to be loaded anew: the target must then be checked against that. */
    @Nullable
    Look look() throws IOException {
        TargetState state = target.look();
        Table source = loader.load();
        if (sync.request().policy().reloadOnReplaced()
                && !TableLoader.uuid(source).equals(sync.tableUuid())) {
            return null;
        }
        metrics.measureLag(source, sync.definition().branch(), state.sourceSnapshot());
        sync.checkSource(source, state);
        Snapshot goal = goal(source);
        boolean reached = steps.reached(source, targetTable(), state, goal);
        if (reached) {
            sync.checkDuplicates(state.duplicates(), state.schema());
            reached = !target.owesCompaction(state);
        }
        last = new Look(source, state, goal, reached);
        seen = TableLoader.version(source);
        if (reached) {
            tag(last, null);
        }
        return last;
    }

    /** After a look that has found the goal reached. */
    TableProgress upToDate(String name, Look look) throws IOException {
        TargetState state = look.state();
        return new TableProgress(
                name,
                TableProgress.State.UP_TO_DATE,
                state.sourceSnapshot(),
                null,
                state.whyNotEqual(targetTable()),
                null,
                null);
    }

    /** The bytes of the snapshot that would be loaded; 0 unless the step is known to be a load, and the source says. */
    long loadBytes(Look look) {
        return look.state().sourceSnapshot() == null || sync.reloads(look.state()) ? bytes(look.goal()) : 0;
    }

    RunningStep plan(Look look, SyncStep.Settings settings, boolean direct, boolean large) throws IOException {
        sync.checkSame(target.open());
        SyncStepPlanner.Planned planned = steps.plan(
                look.source(), target.open(), look.state(), look.goal(), run(settings, direct, look.state()));
        tag(look, planned.step().to().snapshotId());
        return start(planned, look, large);
    }

    /** A step that merges small files, if one is due after the last commit. */
    @Nullable
    RunningStep merge(SyncStep.Settings settings) throws IOException {
        SyncStep done = committed;
        long now = System.nanoTime();
        if (!mergeOwed
                || done == null
                || last == null
                || done.span().cut()
                || (now - mergeAt < 0 && !sync.request().once())) {
            return null;
        }
        mergeOwed = false;
        TargetState state = target.look();
        SyncStepPlanner.Planned planned = state.id().equals(done.to().id())
                        && state.schema().id() == done.schema().id()
                ? steps.merge(last.source(), target.open(), state, done, run(settings, false, state))
                : null;
        mergeAt = now + MERGE_SEARCH_SHARE * (System.nanoTime() - now);
        return planned == null ? null : start(planned, new Look(last.source(), state, last.goal(), true), false);
    }

    void committed(SyncStep step) {
        committed = step;
        first = false;
        compacts = true;
        // A load has packed its small files already.
        mergeOwed |= !step.routed() && !step.span().load() && step.kind() != SyncStep.Kind.COMPACTION;
        metrics.measureLag(
                requireNonNull(last).source(),
                sync.definition().branch(),
                step.to().snapshotId());
    }

    /** The next step is no compaction, and looks for what this one left behind. */
    void compactionFailed() {
        target.forget();
        first = true;
        compacts = false;
    }

    /** The saved snapshot cannot be loaded to its end. The source may have been put right since, so the load starts over. */
    void dropSavedLoad() {
        try {
            // If either of these fails, the fault is not the saved snapshot's.
            sync.checkSource(loader.load(), target.look());
            new LoadBranch(targetTable()).drop();
        } catch (IOException | RuntimeException e) {
            LOG.warn(
                    "Kept the saved load of {}.",
                    sync.request().target(),
                    sync.request().hideSecrets(e));
        }
    }

    /** The next look connects to the target anew. */
    void disconnect() {
        target.close();
    }

    private RunningStep start(SyncStepPlanner.Planned planned, Look look, boolean large) throws IOException {
        SyncStep step = planned.step();
        Long to = step.to().snapshotId();
        number = step.number();
        target.planned(step);
        LOG.info(
                "Planned a step of {} from Iceberg snapshot {} to {}, on Paimon snapshot {} of {}{}.",
                sync.request().source(),
                Objects.toString(step.span().from(), "none"),
                to,
                look.state().latestId(),
                sync.request().target(),
                step.overwrite()
                        ? ", which it replaces"
                        : step.kind() == SyncStep.Kind.COMPACTION ? ", as a compaction" : "");
        return new RunningStep(
                step,
                planned.pages(),
                large,
                bytes(to == null ? null : look.source().snapshot(to)));
    }

    private SyncStepPlanner.Run run(SyncStep.Settings settings, boolean direct, TargetState state) {
        return new SyncStepPlanner.Run(
                settings, direct, compacts, first, number == 0 ? state.latestId() + 1 : number + 1, target.previous());
    }

    private @Nullable Snapshot goal(Table source) {
        Snapshot fixed = end == null ? null : source.snapshot(end);
        Snapshot goal =
                fixed == null ? new SnapshotHistory(source, sync.definition().branch()).head() : fixed;
        if (sync.request().once() && goal != null) {
            end = goal.snapshotId();
        }
        return goal;
    }

    private void tag(Look look, @Nullable Long next) throws IOException {
        if (sync.request().policy().keepTag()) {
            Position position = look.state().position();
            boolean counts = position != null && !sync.reloads(look.state()) && !position.expiredIn(look.source());
            ResumeTags.keep(look.source(), target.open(), counts ? look.state().sourceSnapshot() : null, next);
        }
    }

    private static long bytes(@Nullable Snapshot snapshot) {
        return snapshot == null || snapshot.summary() == null
                ? 0
                : PropertyUtil.propertyAsLong(snapshot.summary(), SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0);
    }

    @Override
    public void close() {
        target.close();
        loader.close();
    }
}
