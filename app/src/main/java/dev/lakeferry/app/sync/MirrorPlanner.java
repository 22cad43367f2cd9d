package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.app.mirror.TargetState;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.source.internal.enumerator.Page;
import dev.lakeferry.source.internal.enumerator.Page.Gate;
import dev.lakeferry.source.internal.enumerator.Page.Next;
import dev.lakeferry.source.internal.enumerator.Planner;
import dev.lakeferry.source.internal.plan.History;
import dev.lakeferry.source.internal.split.IcebergSplit;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Plans one leg, waits until the target shows it, and plans the next. Its cursor only names the attempt: when that
 * changes, all tasks have restarted, and planning starts again from the target's position.
 */
final class MirrorPlanner implements Planner<MirrorSplit, UUID> {
    private static final Logger LOG = LoggerFactory.getLogger(MirrorPlanner.class);
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration ONCE_PATIENCE = Duration.ofSeconds(30);

    private final Mirror mirror;
    private final TableLoader loader;
    private final NextLeg nextLeg;
    private final TargetWatch target;

    private @Nullable UUID attempt;
    private @Nullable Leg leg;
    private @Nullable LegPlan plan;
    private @Nullable Table source;
    /** Set after a failure, which may lie in a snapshot on the way that the source has since put right. */
    private boolean direct;

    private boolean behind;
    private long number;
    private long polledAt;
    private long lookAt = System.nanoTime();
    private long lastSuccess = System.nanoTime();
    /** Where a run with {@code --once} ends: the head as first seen. */
    private @Nullable Long end;

    MirrorPlanner(Mirror mirror, int channels) {
        this.mirror = mirror;
        this.loader = mirror.request().source().open();
        this.nextLeg = new NextLeg(mirror, channels);
        this.target = new TargetWatch(mirror);
        this.direct = Troubles.of(mirror).isPresent();
    }

    @Override
    public Page<MirrorSplit, UUID> next(UUID current) throws IOException {
        if (!current.equals(attempt)) {
            closePlan();
            direct |= attempt != null;
            attempt = current;
            leg = null;
            target.forget();
            lookAt = System.nanoTime();
        }
        try {
            if (plan == null) {
                Next next = System.nanoTime() - lookAt < 0 ? Next.LATER : lookPatiently();
                return new Page<>(List.of(), Gate.NONE, current, next);
            }
            LegPlan.Part part = plan.next();
            if (part != null) {
                return new Page<>(part.splits(), part.gate(), current, Next.NOW);
            }
            closePlan();
            return new Page<>(endSplits(requireNonNull(leg)), Gate.DRAINED, current, Next.LATER);
        } catch (IOException | RuntimeException e) {
            throw Troubles.report(mirror, plan == null ? null : leg, e);
        }
    }

    /** A failed look changes nothing, so it is tried again with no restart, which would cost the leg in flight. */
    private Next lookPatiently() throws IOException {
        try {
            Next next = look();
            lastSuccess = System.nanoTime();
            if (leg == null) {
                Troubles.clear(mirror);
            }
            return next;
        } catch (IOException | RuntimeException e) {
            RuntimeException trouble = Troubles.report(mirror, null, e);
            target.close();
            if (trouble instanceof Refusal && !direct) {
                // The source may also have expired files while they were read, so one more look decides.
                direct = true;
                return Next.NOW;
            }
            if (trouble instanceof Refusal
                    || (mirror.request().once() && System.nanoTime() - lastSuccess > ONCE_PATIENCE.toNanos())) {
                throw new Refusal(String.valueOf(trouble.getMessage()), trouble);
            }
            lookAt = System.nanoTime() + RETRY.toNanos();
            return Next.LATER;
        }
    }

    private Next look() throws IOException {
        TargetState state = target.look();
        if (target.awaitsLeg()) {
            return Next.LATER;
        }
        if (leg != null) {
            leg = null;
            direct = false;
            Troubles.clear(mirror);
            lookAt = behind ? lookAt : polledAt + mirror.request().interval().toNanos();
            return Next.NOW;
        }

        polledAt = System.nanoTime();
        Table now = loader.load();
        mirror.checkSource(now, state);
        FileStoreTable table = target.open().table();
        Snapshot goal = goal(now);
        Position position = state.position();
        Long at = position == null || mirror.resyncs(state) || position.expiredIn(now) ? null : position.snapshotId();
        if (nextLeg.reached(now, table, state, goal)) {
            mirror.checkDuplicates(requireNonNull(position).duplicates(), state.schema());
            TargetWatch.Compaction compaction = target.compaction(state);
            if (compaction == TargetWatch.Compaction.COMING) {
                return Next.LATER;
            }
            if (compaction == TargetWatch.Compaction.NONE) {
                direct = false;
                tag(now, at, null);
                lookAt = polledAt + mirror.request().interval().toNanos();
                return mirror.request().once() ? Next.NEVER : Next.LATER;
            }
        }
        long next = number == 0 ? state.latestId() + 1 : number + 1;
        NextLeg.Planned planned =
                nextLeg.plan(now, table, state, new NextLeg.Goal(goal, direct, next, target.previous()));
        tag(now, at, planned.leg().to().snapshotId());
        source = now;
        leg = planned.leg();
        plan = planned.plan();
        number = leg.number();
        behind = mirror.request().once() || leg.span().cut();
        target.planned(leg);
        LOG.info(
                "Planned {} from Iceberg snapshot {} to {}.",
                mirror.request().source(),
                leg.span().from(),
                leg.to().snapshotId());
        return Next.NOW;
    }

    private @Nullable Snapshot goal(Table now) {
        Snapshot fixed = end == null ? null : now.snapshot(end);
        Snapshot goal = fixed == null ? new History(now, mirror.definition().branch()).head() : fixed;
        if (mirror.request().once() && goal != null) {
            end = goal.snapshotId();
        }
        return goal;
    }

    private void tag(Table now, @Nullable Long position, @Nullable Long next) throws IOException {
        if (mirror.request().keepTag()) {
            ResumeTags.keep(now, target.open(), position, next);
        }
    }

    private List<MirrorSplit> endSplits(Leg ending) {
        return Stream.generate(() -> IcebergSplit.of(requireNonNull(source), List.of(), false, IcebergSplit.NO_TIME))
                .limit(ending.channels())
                .map(empty -> new MirrorSplit(ending, MirrorSplit.Work.END, empty))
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
