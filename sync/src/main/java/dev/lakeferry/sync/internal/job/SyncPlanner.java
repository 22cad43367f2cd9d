package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitPage.Gate;
import dev.lakeferry.source.model.SplitPage.Next;
import dev.lakeferry.source.model.SplitPlanner;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ResumeTags;
import dev.lakeferry.sync.internal.table.SourceLag;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the enumerator its splits. It plans one step, waits until the target shows that step, and plans the next.
 *
 * <p>Its cursor is a random id of the job's attempt. When that changes, all tasks have restarted, and planning starts
 * again from the target's position.
 */
final class SyncPlanner implements SplitPlanner<SyncSplit, UUID> {
    private static final Logger LOG = LoggerFactory.getLogger(SyncPlanner.class);
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration ONCE_PATIENCE = Duration.ofSeconds(30);

    private final SyncContext sync;
    private final TableLoader loader;
    private final SyncStepPlanner stepPlanner;
    private final TargetWatch target;
    private final Counter failures;
    private volatile SourceLag lag = SourceLag.NONE;

    private @Nullable UUID attempt;
    private @Nullable SyncStep step;
    private @Nullable SyncStepPlan plan;
    private @Nullable Table source;
    /** Set after a failure, which may lie in a snapshot on the way that the source has since put right. */
    private boolean direct;

    /** Whether the next step is due as soon as this one has landed. */
    private boolean behind;

    private long number;
    private long polledAt;
    private long lookAt = System.nanoTime();
    private @Nullable Long failingSince;
    /** Where a run with {@code --once} ends: the head as first seen. */
    private @Nullable Long end;

    SyncPlanner(SyncContext sync, int channels, MetricGroup metrics) {
        this.sync = sync;
        this.loader = sync.request().source().open();
        this.stepPlanner = new SyncStepPlanner(sync, channels);
        this.target = new TargetWatch(sync);
        this.failures = metrics.counter("failures");
        metrics.gauge("lagMillis", (Gauge<Long>) () -> lag.millis());
        metrics.gauge("snapshotsBehind", (Gauge<Integer>) () -> Objects.requireNonNullElse(lag.snapshots(), -1));
        this.direct = FailureClassifier.lastFailure(sync).isPresent();
    }

    @Override
    public SplitPage<SyncSplit, UUID> next(UUID current) throws IOException {
        if (!current.equals(attempt)) {
            closePlan();
            if (attempt != null) {
                direct = true;
                failures.inc();
                LOG.info(
                        "The tasks have restarted, so planning starts again from the position in {}.",
                        sync.request().target());
            }
            attempt = current;
            step = null;
            target.forget();
            lookAt = System.nanoTime();
        }
        try {
            if (plan == null) {
                Next next = System.nanoTime() - lookAt < 0 ? Next.LATER : lookWithRetries();
                return new SplitPage<>(List.of(), Gate.NONE, current, next);
            }
            SyncStepPlan.Part part = plan.next();
            if (part != null) {
                return new SplitPage<>(part.splits(), part.gate(), current, Next.NOW);
            }
            closePlan();
            return new SplitPage<>(endSplits(requireNonNull(step)), Gate.DRAINED, current, Next.LATER);
        } catch (IOException | RuntimeException e) {
            throw FailureClassifier.report(sync, plan == null ? null : step, e);
        }
    }

    /** A failed look changes nothing, so it is tried again with no restart, which would cost the step in flight. */
    private Next lookWithRetries() throws IOException {
        try {
            Next next = look();
            failingSince = null;
            if (step == null) {
                FailureClassifier.clear(sync);
            }
            return next;
        } catch (IOException | RuntimeException e) {
            RuntimeException failure = FailureClassifier.report(sync, null, e);
            failures.inc();
            target.close();
            failingSince = failingSince == null ? Long.valueOf(System.nanoTime()) : failingSince;
            if (failure instanceof Refusal && !direct) {
                // The source may also have expired files while they were read, so one more look decides.
                direct = true;
                return Next.NOW;
            }
            if (failure instanceof Refusal
                    || (sync.request().once() && System.nanoTime() - failingSince > ONCE_PATIENCE.toNanos())) {
                throw new Refusal(String.valueOf(failure.getMessage()), failure);
            }
            lookAt = System.nanoTime() + RETRY.toNanos();
            return Next.LATER;
        }
    }

    private Next look() throws IOException {
        TargetState state = target.look();
        if (target.awaitsStep()) {
            return Next.LATER;
        }
        if (step != null) {
            measureLag(requireNonNull(source), state);
            step = null;
            direct = false;
            FailureClassifier.clear(sync);
            lookAt = behind
                    ? lookAt
                    : polledAt + sync.request().policy().interval().toNanos();
            return Next.NOW;
        }

        polledAt = System.nanoTime();
        Table now = loader.load();
        measureLag(now, state);
        sync.checkSource(now, state);
        FileStoreTable table = target.open().table();
        Snapshot goal = goal(now);
        Position position = state.position();
        Long at = position == null || sync.resyncs(state) || position.expiredIn(now) ? null : position.snapshotId();
        if (stepPlanner.reached(now, table, state, goal)) {
            sync.checkDuplicates(requireNonNull(position).duplicates(), state.schema());
            TargetWatch.Compaction compaction = target.compaction(state);
            if (compaction == TargetWatch.Compaction.COMING) {
                return Next.LATER;
            }
            if (compaction == TargetWatch.Compaction.NONE) {
                direct = false;
                tag(now, at, null);
                lookAt = polledAt + sync.request().policy().interval().toNanos();
                return sync.request().once() ? Next.NEVER : Next.LATER;
            }
        }
        long next = number == 0 ? state.latestId() + 1 : number + 1;
        SyncStepPlanner.Planned planned =
                stepPlanner.plan(now, table, state, new SyncStepPlanner.Goal(goal, direct, next, target.previous()));
        tag(now, at, planned.step().to().snapshotId());
        source = now;
        step = planned.step();
        plan = planned.plan();
        number = step.number();
        behind = sync.request().once() || step.span().cut();
        target.planned(step);
        LOG.info(
                "Planned a step of {} from Iceberg snapshot {} to {}, on Paimon snapshot {} of {}{}.",
                sync.request().source(),
                Objects.toString(step.span().from(), "none"),
                step.to().snapshotId(),
                state.latestId(),
                sync.request().target(),
                step.overwrite() ? ", which it replaces" : "");
        return Next.NOW;
    }

    private void measureLag(Table now, TargetState state) {
        var history = new SnapshotHistory(now, sync.definition().branch());
        lag = SourceLag.of(now, history, state.sourceSnapshot(), history.head());
    }

    private @Nullable Snapshot goal(Table now) {
        Snapshot fixed = end == null ? null : now.snapshot(end);
        Snapshot goal =
                fixed == null ? new SnapshotHistory(now, sync.definition().branch()).head() : fixed;
        if (sync.request().once() && goal != null) {
            end = goal.snapshotId();
        }
        return goal;
    }

    private void tag(Table now, @Nullable Long position, @Nullable Long next) throws IOException {
        if (sync.request().policy().keepTag()) {
            ResumeTags.keep(now, target.open(), position, next);
        }
    }

    private List<SyncSplit> endSplits(SyncStep ending) {
        return Stream.generate(() -> IcebergSplit.of(requireNonNull(source), List.of(), false, IcebergSplit.NO_TIME))
                .limit(ending.channels())
                .map(empty -> new SyncSplit(ending, SyncSplit.Work.END, empty))
                .toList();
    }

    private void closePlan() throws IOException {
        if (plan != null) {
            plan.close();
            plan = null;
        }
    }

    @Override
    public void close() throws IOException {
        target.close();
        try (loader) {
            closePlan();
        }
    }
}
