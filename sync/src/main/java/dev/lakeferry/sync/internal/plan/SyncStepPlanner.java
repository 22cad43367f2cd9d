package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.SmallFileCompactor;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.lineage.GroupPlan;
import dev.lakeferry.sync.internal.lineage.GroupPlanner;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.step.SyncStep.Kind;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ReloadRule;
import dev.lakeferry.sync.internal.table.SavedLoad;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncPolicy;
import dev.lakeferry.sync.internal.table.TableComment;
import dev.lakeferry.sync.internal.table.TakeOverSplits;
import dev.lakeferry.sync.internal.table.TargetSchema;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** Decides the step that takes a target from its position towards a snapshot, and alters the target for it. */
final class SyncStepPlanner {
    private final SyncContext sync;
    private final StepPlanner planner;
    private final LoadPlanner loads;
    /** Whether a compaction was passed over since the last that was followed, so that some labels name files that are gone. */
    private boolean skippedCompaction;

    record Planned(SyncStep step, StepPages pages) {}

    /**
     * What the run knows as it plans.
     *
     * @param direct whether to go all the way in one step, and not stop at the source's compactions
     * @param compacts whether the step may be a compaction
     * @param first see {@link SyncStep.Base#first}
     * @param previous the run's last step, if its writers are still right about the table
     */
    record Run(
            SyncStep.Settings settings,
            boolean direct,
            boolean compacts,
            boolean first,
            long number,
            @Nullable SyncStep previous) {}

    SyncStepPlanner(SyncContext sync, int channels) {
        this.sync = sync;
        this.planner = new StepPlanner(channels);
        this.loads = new LoadPlanner(sync, planner, channels);
    }

    /** Whether the target lacks nothing up to this snapshot, in rows or in columns. */
    boolean reached(Table source, FileStoreTable target, TargetState state, @Nullable Snapshot goal) {
        Position position = state.position();
        return position != null
                && !sync.reloads(state)
                // A new position spares every later look the comparison.
                && !state.compared()
                // One in format 1 could not show that the name mapping has changed.
                && position.nameMapping() != null
                && Objects.equals(position.snapshotId(), idOf(goal))
                && position.schemaId() == state.schema().id()
                && position.definition().equals(sync.definition())
                && TableComment.changes(source, state.schema()).isEmpty()
                && ReloadRule.fit(source, sync.definition(), target, state);
    }

    Planned plan(Table source, OpenTable target, TargetState state, @Nullable Snapshot goal, Run run)
            throws IOException {
        var columns = MirroredColumns.of(source, sync.definition());
        TableSchema schema = TargetSchema.follow(sync.request().target(), target.table(), state, columns, source);
        var step = new Draft(source, target.withSchema(schema).table(), schema, state, goal, run);
        Position position = state.position();
        TakeOverSplits backlog = sync.takeOver();
        if (position == null && backlog != null) {
            return step.planned(
                    Kind.CHANGE, null, step.position(backlog.snapshotId()), StepPages.given(backlog.splits()));
        }
        if (position == null || sync.reloads(state)) {
            return step.load();
        }
        if (ReloadRule.changed(
                source,
                sync.definition(),
                position,
                target.table().schemaManager().schema(position.schemaId()),
                schema)) {
            notice("Loading %s anew: a change to its columns or its name mapping alters what old rows read as."
                    .formatted(sync.request().source()));
            return step.load();
        }
        Long from = position.snapshotId();
        if (position.expiredIn(source)) {
            notice(
                    "%s: snapshot %s, which the target records, has expired in the source. --keep-tag keeps this from happening."
                            .formatted(
                                    (labelled() ? "Comparing the files of %s" : "Loading %s anew")
                                            .formatted(sync.request().source()),
                                    from));
            return labelled()
                    ? step.groups(Kind.CHANGE, null, idOf(goal), step.groups().compare(idOf(goal), Set.of()))
                    : step.load();
        }
        if (labelled() && state.compared() && step.groups().hasVectors()) {
            // An update that changed no value has hidden rows of our files, and written them again in files of its own.
            return step.groups(Kind.CHANGE, null, idOf(goal), step.groups().compare(idOf(goal), Set.of()));
        }
        return from == null ? step.load() : step.change(from);
    }

    /** Merges small files of a target that the {@code last} step has just brought to this position; null if none are due. */
    @Nullable
    Planned merge(Table source, OpenTable target, TargetState state, SyncStep last, Run run) throws IOException {
        Long at = last.to().snapshotId();
        var step = new Draft(
                source,
                target.withSchema(last.schema()).table(),
                last.schema(),
                state,
                at == null ? null : source.snapshot(at),
                run);
        GroupPlan merge = step.mayCompact() ? step.groups().merge(at) : null;
        return merge == null ? null : step.groups(Kind.COMPACTION, at, at, merge);
    }

    /** What all ways to make one step have in common. */
    private final class Draft {
        private final Table source;
        private final FileStoreTable target;
        private final TableSchema schema;
        private final TargetState state;
        private final @Nullable Snapshot goal;
        private final Run run;
        private final ReadSpec read;

        Draft(
                Table source,
                FileStoreTable target,
                TableSchema schema,
                TargetState state,
                @Nullable Snapshot goal,
                Run run) {
            SyncDefinition definition = sync.definition();
            this.source = source;
            this.target = target;
            this.schema = schema;
            this.state = state;
            this.goal = goal;
            this.run = run;
            this.read = new ReadSpec(
                    source.schema(),
                    MirroredColumns.of(source, definition).readFor(schema),
                    definition.filter(source.schema()),
                    definition.time(),
                    sync.key().isEmpty() ? ChangeMode.APPENDS : ChangeMode.UPSERTS,
                    sync.key());
        }

        Planned load() throws IOException {
            LoadPlanner.Load load = loads.plan(source, read, target, state, idOf(goal));
            SavedLoad saved = load.saved();
            Position to = Position.next(sync, source, load.to(), schema.id())
                    .with(0, saved != null && saved.to().unmappedFiles());
            skippedCompaction = false;
            return new Planned(
                    step(state.holdsRows() ? Kind.OVERWRITE : Kind.CHANGE, null, true, to, saved), load.pages());
        }

        /** It ends before the source's next compaction, which changes no row and so needs no reading. */
        Planned change(long start) throws IOException {
            var history = new SnapshotHistory(source, sync.definition().branch());
            Long from = start;
            Long to = idOf(goal);
            // With no key, a removal rewrites files, which a backlog must do only once.
            boolean oneStep = sync.key().isEmpty() && !onlyAppendsAndCompacts(history.between(from, goal));
            while (from != null && !from.equals(to) && !(oneStep && labelled())) {
                SnapshotHistory.Move move = history.nextChange(from, goal);
                if (move.reads()) {
                    to = run.direct() || oneStep ? to : move.to();
                    break;
                }
                boolean last = requireNonNull(history.between(move.to(), goal)).stream()
                        .allMatch(SnapshotHistory::appends);
                GroupPlan follow = last && run.compacts() && mayCompact()
                        ? groups().compaction(from, move.to(), skippedCompaction)
                        : null;
                skippedCompaction = follow == null;
                if (follow != null) {
                    return groups(Kind.COMPACTION, from, move.to(), follow);
                }
                from = move.to();
            }
            if (labelled()) {
                return groups(Kind.CHANGE, from, to, groups().change(requireNonNull(from), to));
            }
            if (sync.key().isEmpty()) {
                StepPlanner.Keyless change = planner.keyless(source, read, from, to);
                return planned(
                        change.overwrite() ? Kind.OVERWRITE : Kind.CHANGE,
                        from,
                        position(to),
                        StepPages.of(change.plan()));
            }
            SyncPolicy policy = sync.request().policy();
            StepPlanner.Keyed change =
                    planner.keyed(source, read, from, to, policy.budget(), policy.trustKey(), state.duplicates());
            long duplicates = Math.max(0, state.duplicates() + change.duplicatesGained());
            sync.checkDuplicates(duplicates, schema);
            Position next = position(to);
            return planned(Kind.CHANGE, from, next.with(duplicates, next.unmappedFiles()), StepPages.of(change.plan()));
        }

        /** Rows that are read from the source again would get new row ids. */
        boolean mayCompact() {
            return SmallFileCompactor.isNeeded(target) && !target.coreOptions().rowTrackingEnabled();
        }

        GroupPlanner groups() {
            return new GroupPlanner(source, read, planner, target, state.latest());
        }

        Planned groups(Kind kind, @Nullable Long from, @Nullable Long to, GroupPlan plan) {
            return planned(
                    kind,
                    from,
                    position(to),
                    StepPages.of(source, plan, sync.request().policy().budget()));
        }

        Position position(@Nullable Long to) {
            return Position.next(sync, source, to, schema.id())
                    .with(0, state.position() != null && state.position().unmappedFiles());
        }

        Planned planned(Kind kind, @Nullable Long from, Position to, StepPages pages) {
            return new Planned(step(kind, from, false, to, null), pages);
        }

        private SyncStep step(Kind kind, @Nullable Long from, boolean load, Position to, @Nullable SavedLoad saved) {
            SyncStep previous = run.previous();
            boolean overwrite = kind == Kind.OVERWRITE;
            boolean reopen = previous == null
                    || previous.overwrite()
                    || previous.span().load()
                    || overwrite
                    || load
                    || previous.schema().id() != schema.id();
            // Such a step ends with a full compaction, which readers know by the identifier.
            long number = sync.request().once() || overwrite
                    ? Commits.nextFullIdentifier(target.coreOptions(), run.number())
                    : run.number();
            var base = new SyncStep.Base(number, state.id(), state.latest(), reopen, run.first(), saved);
            var span = new SyncStep.Span(
                    from, load, !Objects.equals(to.snapshotId(), idOf(goal)), watermark(to.snapshotId()));
            return new SyncStep(run.settings(), sync, kind, base, span, to, read, schema);
        }

        /** A table has no event time, so tags by watermark go by the time of the source's commit. */
        private @Nullable Long watermark(@Nullable Long to) {
            String atEnd = schema.options().get(TableSupport.END_INPUT_WATERMARK.key());
            if (atEnd != null && sync.request().once()) {
                return Long.valueOf(atEnd.strip());
            }
            boolean needed = target.coreOptions().tagCreationMode() == CoreOptions.TagCreationMode.WATERMARK;
            Snapshot snapshot = needed && to != null ? source.snapshot(to) : null;
            return snapshot == null ? null : Long.valueOf(snapshot.timestampMillis());
        }
    }

    private boolean labelled() {
        return sync.buckets() == BucketMode.BUCKET_UNAWARE;
    }

    private void notice(String text) {
        FailureClassifier.notice(sync.run(), text);
    }

    private static boolean onlyAppendsAndCompacts(@Nullable List<Snapshot> path) {
        return path != null
                && path.stream()
                        .allMatch(snapshot -> SnapshotHistory.appends(snapshot) || SnapshotHistory.compacts(snapshot));
    }

    private static @Nullable Long idOf(@Nullable Snapshot snapshot) {
        return snapshot == null ? null : snapshot.snapshotId();
    }
}
