package dev.lakeferry.source.internal.scan;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitPage.Gate;
import dev.lakeferry.source.model.SplitPage.Next;
import dev.lakeferry.source.model.SplitPlanner;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the enumerator of {@code IcebergSource} its splits. It finds the next step after the cursor, and has {@link
 * StepPlanner} plan it.
 */
@Internal
public final class ScanPlanner implements SplitPlanner<IcebergSplit, ScanCursor> {
    private static final Logger LOG = LoggerFactory.getLogger(ScanPlanner.class);

    private final SourceSpec spec;
    private final TableLoader loader;
    private final StepPlanner steps;
    private final LagMetrics lag;
    private final NameMappingCheck nameMapping;

    /** The step being planned, on the table as it was loaded for it. It serves only the cursor that it led to. */
    private record OpenStep(Table table, StepPlan plan, Step at) {}

    private @Nullable OpenStep open;

    public ScanPlanner(SourceSpec spec, int parallelism, MetricGroup metrics) {
        this.spec = spec;
        this.loader = spec.address().open();
        this.steps = new StepPlanner(parallelism);
        this.nameMapping = new NameMappingCheck(spec.read());
        this.lag = new LagMetrics(spec.range().branch(), metrics);
    }

    @Override
    public SplitPage<IcebergSplit, ScanCursor> next(ScanCursor from) throws IOException {
        try {
            return Secrets.hiding(spec.address().properties(), () -> plan(from));
        } catch (Refusal refusal) {
            LOG.warn("Refused to plan {}: {}", describe(from), refusal.getMessage());
            throw refusal;
        }
    }

    @Override
    public String describe(ScanCursor cursor) {
        return spec.address() + " " + cursor.describe();
    }

    @Override
    public void refreshGauges() {
        lag.saw(loader.load());
    }

    @Override
    public void handedOut(ScanCursor cursor) {
        lag.handedOut(cursor);
    }

    @Override
    public Comparator<IcebergSplit> order() {
        return IcebergSplit.BY_EVENT_TIME;
    }

    private SplitPage<IcebergSplit, ScanCursor> plan(ScanCursor from) throws IOException {
        OpenStep resumed = open != null && open.at().equals(from.step()) ? open : null;
        if (resumed == null) {
            closePlan();
        }
        open = null;
        Table table = resumed == null ? load(from) : resumed.table();
        ScanCursor cursor = resumed == null ? advance(table, from) : from;
        Step step = cursor.step();
        if (step == null) {
            return page(table, List.of(), Gate.NONE, cursor);
        }
        StepPlan plan = resumed == null ? steps.resume(table, spec.read(), spec.splitSettings(), step) : resumed.plan();
        try {
            StepPlan.Part part = plan.next();
            cursor = cursor.at(part.rest() == null ? step.to() : cursor.snapshotId(), part.rest());
            List<IcebergSplit> splits = part.splits();
            if (spec.splitSettings().limit() != SplitSettings.NO_LIMIT) {
                var limit =
                        new RowLimit(table, spec.read(), spec.splitSettings().limit() - cursor.rowsPlanned());
                splits = limit.cut(splits);
                cursor = cursor.plus(limit.taken());
            }
            LOG.info(
                    "Planned {} splits of {} for the step from snapshot {} to {}{}.",
                    splits.size(),
                    spec.address(),
                    Objects.toString(step.from(), "none"),
                    Objects.toString(step.to(), "none"),
                    part.last() ? "" : ", and more follow");
            if (part.rest() != null) {
                open = new OpenStep(table, plan, part.rest());
            }
            boolean fenced = part.startsWave() && spec.read().mode() != ChangeMode.APPENDS;
            return page(table, splits, fenced ? Gate.CHECKPOINT : Gate.NONE, cursor);
        } finally {
            if (open == null) {
                plan.close();
            }
        }
    }

    private Table load(ScanCursor cursor) {
        Table table = loader.load();
        cursor.checkTable(TableLoader.uuid(table), table.name());
        spec.read().checkStillFits(table.schema(), table.name());
        nameMapping.check(table);
        lag.saw(table);
        return table;
    }

    /** Moves the cursor into the next step that has something to read, or as far as the table goes. */
    private ScanCursor advance(Table table, ScanCursor from) {
        SnapshotRange range = spec.range();
        var history = new SnapshotHistory(table, range.branch());
        ScanCursor cursor = from.stage() == ScanCursor.Stage.NEW
                ? StartPoint.resolve(table, range, spec.read().mode())
                : from;
        if (cursor.stage() == ScanCursor.Stage.NEW) {
            return cursor;
        }
        // The job may have been edited, from following to bounded or back, since its state was written.
        if (range.end() != null && cursor.stage() == ScanCursor.Stage.FOLLOWING) {
            cursor = cursor.endingAt(StartPoint.idOf(history.at(range.end())));
        } else if (range.end() == null) {
            cursor = cursor.following();
        }
        Snapshot target = target(table, cursor);
        while (cursor.step() == null && !Objects.equals(cursor.snapshotId(), StartPoint.idOf(target))) {
            Long at = cursor.snapshotId();
            Snapshot child = history.childOfExpired(at, target, range);
            if (child != null) {
                LOG.info(
                        "Snapshot {} of {} has expired, so the read goes on with its child {}, of kind '{}'.",
                        at,
                        spec.address(),
                        child.snapshotId(),
                        child.operation());
                cursor = SnapshotHistory.appends(child)
                        ? cursor.at(at, Step.of(Step.Kind.OWN_FILES, null, child.snapshotId()))
                        : cursor.at(child.snapshotId(), null);
                continue;
            }
            SnapshotHistory.Move move = history.next(at, target, spec.read().mode(), range);
            cursor = move.reads() ? cursor.at(at, Step.of(Step.Kind.DIFF, at, move.to())) : cursor.at(move.to(), null);
        }
        return cursor;
    }

    private @Nullable Snapshot target(Table table, ScanCursor cursor) {
        return spec.range().bounded()
                ? SnapshotHistory.required(table, cursor.endId())
                : new SnapshotHistory(table, spec.range().branch()).head();
    }

    private SplitPage<IcebergSplit, ScanCursor> page(
            Table table, List<IcebergSplit> splits, Gate gate, ScanCursor cursor) {
        Long target = StartPoint.idOf(target(table, cursor));
        boolean caughtUp = cursor.stage() == ScanCursor.Stage.NEW
                || (cursor.step() == null && Objects.equals(cursor.snapshotId(), target));
        Next next = !caughtUp ? Next.NOW : spec.range().bounded() ? Next.NEVER : Next.LATER;
        return new SplitPage<>(
                splits,
                gate,
                cursor,
                cursor.rowsPlanned() >= spec.splitSettings().limit() ? Next.NEVER : next);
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
