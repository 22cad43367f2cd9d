package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.internal.Secrets;
import dev.lakeferry.source.internal.enumerator.Page;
import dev.lakeferry.source.internal.enumerator.Page.Gate;
import dev.lakeferry.source.internal.enumerator.Page.Next;
import dev.lakeferry.source.internal.enumerator.Planner;
import dev.lakeferry.source.internal.spec.Form;
import dev.lakeferry.source.internal.spec.Packing;
import dev.lakeferry.source.internal.spec.Range;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.internal.split.IcebergSplit;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The planner of {@code IcebergSource}: it follows the table from a cursor, epoch by epoch. */
@Internal
public final class ScanPlanner implements Planner<IcebergSplit, Cursor> {
    private final SourceSpec spec;
    private final TableLoader loader;
    private final int parallelism;
    private final DeleteManifests cache = new DeleteManifests();
    private final Lag lag;

    /** The epoch being planned, on the table as it was loaded for it. It serves only the cursor that it led to. */
    private record Open(Table table, EpochPlan plan, Epoch at) {}

    private @Nullable Open open;

    public ScanPlanner(SourceSpec spec, int parallelism, MetricGroup metrics) {
        this.spec = spec;
        this.loader = spec.address().open();
        this.parallelism = parallelism;
        this.lag = new Lag(spec.range().branch(), metrics);
    }

    @Override
    public Page<IcebergSplit, Cursor> next(Cursor from) throws IOException {
        return Secrets.hiding(spec.address().properties(), () -> plan(from));
    }

    @Override
    public void refreshGauges() {
        lag.saw(loader.load());
    }

    @Override
    public void handedOut(Cursor cursor) {
        lag.handedOut(cursor);
    }

    @Override
    public Comparator<IcebergSplit> order() {
        return IcebergSplit.BY_EVENT_TIME;
    }

    private Page<IcebergSplit, Cursor> plan(Cursor from) throws IOException {
        Open resumed = open != null && open.at().equals(from.epoch()) ? open : null;
        if (resumed == null) {
            closePlan();
        }
        open = null;
        Table table = resumed == null ? load(from) : resumed.table();
        Cursor cursor = resumed == null ? advance(table, from) : from;
        Epoch epoch = cursor.epoch();
        if (epoch == null) {
            return page(table, List.of(), Gate.NONE, cursor);
        }
        EpochPlan plan = resumed == null
                ? new EpochPlan(table, spec.read(), spec.packing(), parallelism, cache, epoch)
                : resumed.plan();
        try {
            EpochPlan.Step step = plan.next();
            cursor = cursor.at(step.rest() == null ? epoch.to() : cursor.snapshotId(), step.rest());
            List<IcebergSplit> splits = step.splits();
            if (spec.packing().limit() != Packing.NO_LIMIT) {
                var limit = new Limit(table, spec.read(), spec.packing().limit() - cursor.rowsPlanned());
                splits = limit.cut(splits);
                cursor = cursor.plus(limit.taken());
            }
            if (step.rest() != null) {
                open = new Open(table, plan, step.rest());
            }
            boolean fenced = step.startsWave() && spec.read().form() != Form.APPENDS;
            return page(table, splits, fenced ? Gate.CHECKPOINT : Gate.NONE, cursor);
        } finally {
            if (open == null) {
                plan.close();
            }
        }
    }

    private Table load(Cursor cursor) {
        Table table = loader.load();
        cursor.checkTable(TableLoader.uuid(table), table.name());
        spec.read().checkStillFits(table.schema(), table.name());
        lag.saw(table);
        return table;
    }

    /** Moves the cursor into the next epoch that has something to read, or as far as the table goes. */
    private Cursor advance(Table table, Cursor from) {
        Range range = spec.range();
        var history = new History(table, range.branch());
        Cursor cursor = from.stage() == Cursor.Stage.NEW
                ? StartPoint.resolve(table, range, spec.read().form())
                : from;
        if (cursor.stage() == Cursor.Stage.NEW) {
            return cursor;
        }
        // The job may have been edited, from following to bounded or back, since its state was written.
        if (range.end() != null && cursor.stage() == Cursor.Stage.FOLLOWING) {
            cursor = cursor.endingAt(StartPoint.idOf(history.at(range.end())));
        } else if (range.end() == null) {
            cursor = cursor.following();
        }
        Snapshot target = target(table, cursor);
        while (cursor.epoch() == null && !Objects.equals(cursor.snapshotId(), StartPoint.idOf(target))) {
            Long at = cursor.snapshotId();
            Snapshot child = history.childOfExpired(at, target, range);
            if (child != null) {
                cursor = History.appends(child)
                        ? cursor.at(at, Epoch.of(Epoch.Kind.OWN_FILES, null, child.snapshotId()))
                        : cursor.at(child.snapshotId(), null);
                continue;
            }
            History.Move move = history.next(at, target, spec.read().form(), range);
            cursor =
                    move.reads() ? cursor.at(at, Epoch.of(Epoch.Kind.DIFF, at, move.to())) : cursor.at(move.to(), null);
        }
        return cursor;
    }

    private @Nullable Snapshot target(Table table, Cursor cursor) {
        return spec.range().bounded()
                ? History.required(table, cursor.endId())
                : new History(table, spec.range().branch()).head();
    }

    private Page<IcebergSplit, Cursor> page(Table table, List<IcebergSplit> splits, Gate gate, Cursor cursor) {
        Long target = StartPoint.idOf(target(table, cursor));
        boolean there = cursor.stage() == Cursor.Stage.NEW
                || (cursor.epoch() == null && Objects.equals(cursor.snapshotId(), target));
        Next next = !there ? Next.NOW : spec.range().bounded() ? Next.NEVER : Next.LATER;
        return new Page<>(
                splits, gate, cursor, cursor.rowsPlanned() >= spec.packing().limit() ? Next.NEVER : next);
    }

    private void closePlan() throws IOException {
        if (open != null) {
            open.plan().close();
        }
    }

    @Override
    public void close() throws IOException {
        try (loader) {
            closePlan();
        }
    }
}
