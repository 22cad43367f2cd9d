package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.HiddenRows;
import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.sink.internal.write.BucketWriters;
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
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Plans one leg, waits until the target shows it, and plans the next. Its cursor only names the attempt: when that
 * changes, all tasks have restarted, and planning starts again from the target's position.
 */
final class MirrorPlanner implements Planner<MirrorSplit, UUID> {
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration ONCE_PATIENCE = Duration.ofSeconds(30);

    private final Mirror mirror;
    private final TableLoader loader;
    private final NextLeg nextLeg;
    private @Nullable OpenTable target;

    private @Nullable UUID attempt;
    private @Nullable Leg leg;
    private @Nullable LegPlan plan;
    private @Nullable Table source;
    private boolean firstOfAttempt;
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
    }

    @Override
    public Page<MirrorSplit, UUID> next(UUID current) throws IOException {
        if (!current.equals(attempt)) {
            closePlan();
            attempt = current;
            leg = null;
            firstOfAttempt = true;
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
            throw Troubles.report(mirror, e);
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
            RuntimeException trouble = Troubles.report(mirror, e);
            if (trouble instanceof Refusal
                    || (mirror.request().once() && System.nanoTime() - lastSuccess > ONCE_PATIENCE.toNanos())) {
                throw new Refusal(String.valueOf(trouble.getMessage()), trouble);
            }
            lookAt = System.nanoTime() + RETRY.toNanos();
            return Next.LATER;
        }
    }

    private Next look() throws IOException {
        if (target == null) {
            target = mirror.request().target().load();
        }
        FileStoreTable table = target.table();
        Position.Found found = Position.find(table);
        mirror.checkTarget(found);
        if (leg != null) {
            if (!found.id().equals(leg.to().id())) {
                // The committer fails the job if the leg cannot land.
                return Next.LATER;
            }
            leg = null;
            Troubles.clear(mirror);
            if (!behind) {
                lookAt = polledAt + mirror.request().interval().toNanos();
                return Next.NOW;
            }
        }
        polledAt = System.nanoTime();
        Table now = loader.load();
        mirror.checkSource(now, found);
        Snapshot goal = goal(now);
        Long at = found.position() == null || mirror.resyncs(found)
                ? null
                : found.position().snapshotId();
        if (nextLeg.reached(now, table, found, goal) && !owesCompaction(table, found)) {
            tag(now, target, at, null);
            lookAt = polledAt + mirror.request().interval().toNanos();
            return mirror.request().once() ? Next.NEVER : Next.LATER;
        }
        number = number == 0 ? found.latestId() + 1 : number + 1;
        NextLeg.Planned planned = nextLeg.plan(now, table, found, goal, number);
        Long to = planned.leg().to().snapshotId();
        tag(now, target, at, to);
        behind = mirror.request().once() || (goal != null && !Objects.equals(to, goal.snapshotId()));
        firstOfAttempt = false;
        source = now;
        leg = planned.leg();
        plan = planned.plan();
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

    /** Readers of some tables see new files only after their compaction, and a run may have died between the two. */
    private boolean owesCompaction(FileStoreTable table, Position.Found found) {
        return firstOfAttempt
                && (HiddenRows.in(table, found)
                        || (BucketWriters.dependsOnCompaction(table.coreOptions())
                                && found.latest() != null
                                && found.latest().commitKind() == CommitKind.APPEND
                                && found.latest().totalRecordCount() != 0));
    }

    private void tag(Table now, OpenTable open, @Nullable Long position, @Nullable Long next) {
        if (mirror.request().keepTag()) {
            ResumeTags.keep(now, open, position, next);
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
        if (target != null) {
            target.close();
        }
        try (loader) {
            closePlan();
        }
    }
}
