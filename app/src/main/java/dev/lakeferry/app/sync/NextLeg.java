package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Backlog;
import dev.lakeferry.app.mirror.Definition;
import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.MirroredColumns;
import dev.lakeferry.app.mirror.OldRows;
import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.app.mirror.TargetSchema;
import dev.lakeferry.app.mirror.TargetState;
import dev.lakeferry.sink.internal.table.TableSupport;
import dev.lakeferry.sink.internal.write.FullCompactionSchedule;
import dev.lakeferry.source.internal.plan.DeleteManifests;
import dev.lakeferry.source.internal.plan.Epoch;
import dev.lakeferry.source.internal.plan.EpochPlan;
import dev.lakeferry.source.internal.plan.History;
import dev.lakeferry.source.internal.plan.KeyCheck;
import dev.lakeferry.source.internal.spec.Form;
import dev.lakeferry.source.internal.spec.Packing;
import dev.lakeferry.source.internal.spec.Range;
import dev.lakeferry.source.internal.spec.ReadSpec;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** Decides the leg that takes a target from its position towards a snapshot, and alters the target for it. */
final class NextLeg {
    private final Mirror mirror;
    private final int channels;
    private final DeleteManifests cache = new DeleteManifests();

    record Planned(Leg leg, LegPlan plan) {}

    /**
     * Where to go, and what the run knows so far.
     *
     * @param direct whether to go all the way in one leg, and not stop at the source's compactions
     * @param previous the run's last leg, if its writers are still right about the table
     */
    record Goal(
            @Nullable Snapshot snapshot,
            boolean direct,
            long number,
            @Nullable Leg previous) {}

    NextLeg(Mirror mirror, int channels) {
        this.mirror = mirror;
        this.channels = channels;
    }

    /** Whether the target lacks nothing up to this snapshot, in rows or in columns. */
    boolean reached(Table source, FileStoreTable target, TargetState state, @Nullable Snapshot goal) {
        Position position = state.position();
        return position != null
                && !mirror.resyncs(state)
                // A new position spares every later look the comparison.
                && !state.compared()
                // One in format 1 could not show that the name mapping has changed.
                && position.nameMapping() != null
                && Objects.equals(position.snapshotId(), idOf(goal))
                && position.schemaId() == state.schema().id()
                && position.definition().equals(mirror.definition())
                && OldRows.fit(source, mirror.definition(), target, state);
    }

    Planned plan(Table source, FileStoreTable target, TargetState state, Goal goal) throws IOException {
        Definition definition = mirror.definition();
        var columns = MirroredColumns.of(source, definition);
        TableSchema schema = TargetSchema.follow(mirror.request().target(), target, state, columns);
        boolean keyed = !mirror.key().isEmpty();
        var read = new ReadSpec(
                source.schema(),
                columns.readFor(schema),
                definition.filter(source.schema()),
                definition.time(),
                keyed ? Form.UPSERTS : Form.APPENDS,
                mirror.key());

        Position position = state.position();
        Backlog backlog = mirror.backlog();
        if (position == null && backlog != null) {
            var handedOver = Position.next(mirror, source, backlog.snapshotId(), schema.id());
            var span = new Leg.Span(null, false, false, null);
            var leg = new Leg(
                    base(state, goal, schema, false), span, handedOver, read, schema, false, List.of(), channels);
            return new Planned(leg, new LegPlan.Given(leg, backlog.splits()));
        }
        boolean reload = position == null || mirror.resyncs(state) || mustReload(source, target, position, schema);
        Long from = reload ? null : requireNonNull(position).snapshotId();
        Long to = idOf(goal.snapshot());
        var history = new History(source, definition.branch());
        var range = new Range(null, false, null, definition.branch(), Integer.MAX_VALUE, false);
        while (from != null && !from.equals(to)) {
            History.Move move = history.next(from, goal.snapshot(), Form.UPSERTS, range);
            if (move.reads()) {
                to = goal.direct() ? to : move.to();
                break;
            }
            from = move.to();
        }

        var span = new Leg.Span(
                from,
                from == null,
                !Objects.equals(to, idOf(goal.snapshot())),
                watermark(schema, snapshot(source, to)));
        var next = Position.next(mirror, source, to, schema.id());
        boolean overwrite = reload && state.holdsRows();
        if (keyed) {
            long duplicates = from == null ? 0 : requireNonNull(position).duplicates();
            // A key that is known not to be unique is checked whatever the user says.
            Packing packing = mirror.request()
                    .packing()
                    .trustingKey(mirror.request().policy().trustKey() && duplicates == 0);
            var plan = new EpochPlan(source, read, packing, channels, cache, Epoch.of(Epoch.Kind.DIFF, from, to));
            KeyCheck.Scope scope = duplicates == 0 ? KeyCheck.Scope.NEW_DUPLICATES : KeyCheck.Scope.ALL_DUPLICATES;
            duplicates = Math.max(0, duplicates + plan.checkKeys(scope).duplicatesGained());
            mirror.checkDuplicates(duplicates, schema);
            var leg = new Leg(
                    base(state, goal, schema, overwrite),
                    span,
                    next.withDuplicates(duplicates),
                    read,
                    schema,
                    overwrite,
                    List.of(),
                    channels);
            return new Planned(leg, new LegPlan.Keyed(leg, plan));
        }
        var change = KeylessChange.between(source, read, schema, cache, snapshot(source, from), snapshot(source, to));
        overwrite |= change.overwrite();
        var leg = new Leg(
                base(state, goal, schema, overwrite),
                span,
                next,
                read,
                schema,
                overwrite,
                List.copyOf(change.replaced()),
                channels);
        return new Planned(leg, new LegPlan.Keyless(leg, source, change.files()));
    }

    private boolean mustReload(Table source, FileStoreTable target, Position position, TableSchema schema) {
        String reason = null;
        if (position.expiredIn(source)) {
            reason =
                    "snapshot %s, which the target records, has expired in the source. --keep-tag keeps this from happening"
                            .formatted(position.snapshotId());
        } else if (OldRows.changed(
                source, mirror.definition(), position, target.schemaManager().schema(position.schemaId()), schema)) {
            reason = "a change to its columns or its name mapping alters what old rows read as";
        }
        if (reason != null) {
            Troubles.notice(
                    mirror, "Loading %s anew: %s.".formatted(mirror.request().source(), reason));
        }
        return reason != null;
    }

    private Leg.Base base(TargetState state, Goal goal, TableSchema schema, boolean overwrite) {
        Leg previous = goal.previous();
        boolean reopen = previous == null
                || previous.overwrite()
                || overwrite
                || previous.schema().id() != schema.id();
        // Such a leg ends with a full compaction, which readers know by the identifier.
        long number = mirror.request().once() || overwrite
                ? FullCompactionSchedule.nextFullIdentifier(CoreOptions.fromMap(schema.options()), goal.number())
                : goal.number();
        return new Leg.Base(number, state.id(), state.latest(), reopen);
    }

    /** A table has no event time, so tags by watermark go by the time of the source's commit. */
    private @Nullable Long watermark(TableSchema schema, @Nullable Snapshot to) {
        String atEnd = schema.options().get(TableSupport.END_INPUT_WATERMARK);
        if (atEnd != null && mirror.request().once()) {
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
