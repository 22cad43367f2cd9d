package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Backlog;
import dev.lakeferry.app.mirror.Definition;
import dev.lakeferry.app.mirror.ExactOptions;
import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.MirroredColumns;
import dev.lakeferry.app.mirror.OldRows;
import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.app.mirror.TargetSchema;
import dev.lakeferry.source.internal.plan.DeleteManifests;
import dev.lakeferry.source.internal.plan.Epoch;
import dev.lakeferry.source.internal.plan.EpochPlan;
import dev.lakeferry.source.internal.plan.History;
import dev.lakeferry.source.internal.spec.Form;
import dev.lakeferry.source.internal.spec.Range;
import dev.lakeferry.source.internal.spec.ReadSpec;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** Decides the leg that takes a target from its position towards a snapshot, and alters the target for it. */
final class NextLeg {
    private final Mirror mirror;
    private final int channels;
    private final DeleteManifests cache = new DeleteManifests();

    record Planned(Leg leg, LegPlan plan) {}

    NextLeg(Mirror mirror, int channels) {
        this.mirror = mirror;
        this.channels = channels;
    }

    /** Whether the target lacks nothing up to this snapshot, in rows or in columns. */
    boolean reached(Table source, FileStoreTable target, Position.Found found, @Nullable Snapshot goal) {
        Position position = found.position();
        TableSchema schema = target.schemaManager().latest().orElseThrow();
        MirroredColumns present = MirroredColumns.of(schema);
        return position != null
                && !mirror.resyncs(found)
                && Objects.equals(position.snapshotId(), idOf(goal))
                && position.schemaId() == schema.id()
                && present != null
                && present.match(source, mirror.definition());
    }

    Planned plan(Table source, FileStoreTable target, Position.Found found, @Nullable Snapshot goal, long number)
            throws IOException {
        Definition definition = mirror.definition();
        var columns = MirroredColumns.of(source, definition);
        boolean keyed = !mirror.key().isEmpty();
        var read = new ReadSpec(
                source.schema(),
                columns.schema(),
                definition.filter(source.schema()),
                definition.time(),
                keyed ? Form.UPSERTS : Form.APPENDS,
                mirror.key());
        ExactOptions.check(
                mirror.request().target(),
                target.schemaManager().latest().orElseThrow().options());
        TableSchema schema = TargetSchema.follow(mirror.request().target(), target, columns);

        Position position = found.position();
        Backlog backlog = mirror.backlog();
        if (position == null && backlog != null) {
            var handedOver = Position.next(mirror, source, backlog.snapshotId(), schema.id());
            var leg = new Leg(number, found.id(), handedOver, read, schema, false, List.of(), channels);
            return new Planned(leg, new LegPlan.Given(leg, backlog.splits()));
        }
        boolean reload = position == null
                || mirror.resyncs(found)
                || OldRows.changed(
                        source, definition, position, target.schemaManager().schema(position.schemaId()), schema);
        Long from = reload ? null : requireNonNull(position).snapshotId();
        Long to = idOf(goal);
        var history = new History(source, definition.branch());
        var range = new Range(null, false, null, definition.branch(), Integer.MAX_VALUE, false);
        while (from != null && !from.equals(to)) {
            History.Move move = history.next(from, goal, Form.UPSERTS, range);
            if (move.reads()) {
                to = move.to();
                break;
            }
            from = move.to();
        }
        var next = Position.next(mirror, source, to, schema.id());
        boolean overwrite = reload && found.latest() != null && found.latest().totalRecordCount() != 0;
        if (keyed) {
            var leg = new Leg(number, found.id(), next, read, schema, overwrite, List.of(), channels);
            var epoch = Epoch.of(Epoch.Kind.DIFF, from, to);
            return new Planned(
                    leg,
                    new LegPlan.Keyed(
                            leg, new EpochPlan(source, read, mirror.request().packing(), channels, cache, epoch)));
        }
        var change = KeylessChange.between(source, read, schema, cache, snapshot(source, from), snapshot(source, to));
        var leg = new Leg(
                number,
                found.id(),
                next,
                read,
                schema,
                overwrite || change.overwrite(),
                List.copyOf(change.replaced()),
                channels);
        return new Planned(leg, new LegPlan.Keyless(leg, source, change.files()));
    }

    private static @Nullable Snapshot snapshot(Table source, @Nullable Long id) {
        return id == null ? null : source.snapshot(id);
    }

    private static @Nullable Long idOf(@Nullable Snapshot snapshot) {
        return snapshot == null ? null : snapshot.snapshotId();
    }
}
