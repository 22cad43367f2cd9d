package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ReloadRule;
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
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** Decides the step that takes a target from its position towards a snapshot, and alters the target for it. */
final class SyncStepPlanner {
    private final SyncContext sync;
    private final int channels;
    private final StepPlanner planner;

    record Planned(SyncStep step, SyncStepPlan plan) {}

    /**
     * Where to go, and what the run knows so far.
     *
     * @param direct whether to go all the way in one step, and not stop at the source's compactions
     * @param previous the run's last step, if its writers are still right about the table
     */
    record Goal(
            @Nullable Snapshot snapshot,
            boolean direct,
            long number,
            @Nullable SyncStep previous) {}

    SyncStepPlanner(SyncContext sync, int channels) {
        this.sync = sync;
        this.channels = channels;
        this.planner = new StepPlanner(channels);
    }

    /** Whether the target lacks nothing up to this snapshot, in rows or in columns. */
    boolean reached(Table source, FileStoreTable target, TargetState state, @Nullable Snapshot goal) {
        Position position = state.position();
        return position != null
                && !sync.resyncs(state)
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

    Planned plan(Table source, FileStoreTable target, TargetState state, Goal goal) throws IOException {
        SyncDefinition definition = sync.definition();
        var columns = MirroredColumns.of(source, definition);
        TableSchema schema = TargetSchema.follow(sync.request().target(), target, state, columns, source);
        boolean keyed = !sync.key().isEmpty();
        var read = new ReadSpec(
                source.schema(),
                columns.readFor(schema),
                definition.filter(source.schema()),
                definition.time(),
                keyed ? ChangeMode.UPSERTS : ChangeMode.APPENDS,
                sync.key());

        Position position = state.position();
        TakeOverSplits backlog = sync.takeOver();
        if (position == null && backlog != null) {
            var handedOver = Position.next(sync, source, backlog.snapshotId(), schema.id());
            var span = new SyncStep.Span(null, false, false, null);
            var step = new SyncStep(
                    base(state, goal, schema, false), span, handedOver, read, schema, false, List.of(), channels);
            return new Planned(step, SyncStepPlan.given(step, backlog.splits()));
        }
        boolean reload = position == null || sync.resyncs(state) || mustReload(source, target, position, schema);
        Long from = reload ? null : requireNonNull(position).snapshotId();
        Long to = idOf(goal.snapshot());
        var history = new SnapshotHistory(source, definition.branch());

        while (from != null && !from.equals(to)) {
            SnapshotHistory.Move move = history.nextChange(from, goal.snapshot());
            if (move.reads()) {
                to = goal.direct() ? to : move.to();
                break;
            }
            from = move.to();
        }

        var span = new SyncStep.Span(
                from,
                from == null,
                !Objects.equals(to, idOf(goal.snapshot())),
                watermark(schema, snapshot(source, to)));
        var next = Position.next(sync, source, to, schema.id())
                .with(0, from != null && requireNonNull(position).unmappedFiles());
        boolean overwrite = reload && state.holdsRows();
        StepPlan plan;
        List<BinaryRow> replaced = List.of();
        Predicate<FileTask> copied = task -> false;
        if (keyed) {
            long duplicates = from == null ? 0 : requireNonNull(position).duplicates();
            SyncPolicy policy = sync.request().policy();
            StepPlanner.Keyed change =
                    planner.keyed(source, read, from, to, policy.budget(), policy.trustKey(), duplicates);
            duplicates = Math.max(0, duplicates + change.duplicatesGained());
            sync.checkDuplicates(duplicates, schema);
            next = next.with(duplicates, next.unmappedFiles());
            plan = change.plan();
        } else {
            var copies = new CopyRule(read, schema);
            copied = copies::mayCopy;
            StepPlanner.Keyless<BinaryRow> change =
                    planner.keyless(source, read, from, to, copies.partitions(), copied);
            overwrite |= change.overwrite();
            replaced = List.copyOf(change.replaced());
            plan = change.plan();
        }
        var step = new SyncStep(
                base(state, goal, schema, overwrite), span, next, read, schema, overwrite, replaced, channels);
        return new Planned(step, SyncStepPlan.of(step, plan, copied));
    }

    private boolean mustReload(Table source, FileStoreTable target, Position position, TableSchema schema) {
        String reason = null;
        if (position.expiredIn(source)) {
            reason =
                    "snapshot %s, which the target records, has expired in the source. --keep-tag keeps this from happening"
                            .formatted(position.snapshotId());
        } else if (ReloadRule.changed(
                source, sync.definition(), position, target.schemaManager().schema(position.schemaId()), schema)) {
            reason = "a change to its columns or its name mapping alters what old rows read as";
        }
        if (reason != null) {
            FailureClassifier.notice(
                    sync, "Loading %s anew: %s.".formatted(sync.request().source(), reason));
        }
        return reason != null;
    }

    private SyncStep.Base base(TargetState state, Goal goal, TableSchema schema, boolean overwrite) {
        SyncStep previous = goal.previous();
        boolean reopen = previous == null
                || previous.overwrite()
                || overwrite
                || previous.schema().id() != schema.id();
        // Such a step ends with a full compaction, which readers know by the identifier.
        long number = sync.request().once() || overwrite
                ? Commits.nextFullIdentifier(CoreOptions.fromMap(schema.options()), goal.number())
                : goal.number();
        return new SyncStep.Base(number, state.id(), state.latest(), reopen);
    }

    /** A table has no event time, so tags by watermark go by the time of the source's commit. */
    private @Nullable Long watermark(TableSchema schema, @Nullable Snapshot to) {
        String atEnd = schema.options().get(TableSupport.END_INPUT_WATERMARK.key());
        if (atEnd != null && sync.request().once()) {
            return Long.valueOf(atEnd.strip());
        }
        boolean needed =
                CoreOptions.fromMap(schema.options()).tagCreationMode() == CoreOptions.TagCreationMode.WATERMARK;
        return needed && to != null ? Long.valueOf(to.timestampMillis()) : null;
    }

    private static @Nullable Snapshot snapshot(Table source, @Nullable Long id) {
        return id == null ? null : source.snapshot(id);
    }

    private static @Nullable Long idOf(@Nullable Snapshot snapshot) {
        return snapshot == null ? null : snapshot.snapshotId();
    }
}
