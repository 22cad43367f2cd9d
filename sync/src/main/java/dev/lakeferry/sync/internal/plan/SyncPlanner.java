package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitPage.Gate;
import dev.lakeferry.source.model.SplitPage.Next;
import dev.lakeferry.source.model.SplitPlanner;
import dev.lakeferry.sync.internal.step.Outcome;
import dev.lakeferry.sync.internal.step.SyncSplit;
import dev.lakeferry.sync.internal.step.TableProgress;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the enumerator the splits that the job's tables have planned.
 *
 * <p>Its cursor is a random id of the job's attempt. When that changes, all tasks have restarted, and planning starts again from
 * the targets' positions.
 */
@Internal
public final class SyncPlanner implements SplitPlanner<SyncSplit, UUID> {
    private static final Logger LOG = LoggerFactory.getLogger(SyncPlanner.class);
    private static final Duration WAIT = Duration.ofMillis(250);

    private final JobTables job;
    private final int channels;
    private final MetricGroup group;
    private final Map<String, TableMetrics> metrics = new ConcurrentHashMap<>();
    private volatile @Nullable Attempt attempt;

    private record Attempt(UUID id, PlanningPool pool, TableRoster tables) {
        void close() {
            tables.close();
            pool.close();
        }
    }

    public SyncPlanner(JobTables job, int channels, MetricGroup group) {
        this.job = job;
        this.channels = channels;
        this.group = group;
    }

    @Override
    public SplitPage<SyncSplit, UUID> next(UUID cursor) throws IOException {
        Attempt now = attempt;
        if (now == null || !now.id().equals(cursor)) {
            if (now != null) {
                now.close();
                LOG.info("The tasks have restarted, so planning starts again from the positions in the targets.");
            }
            var pool = new PlanningPool(job, channels);
            now = new Attempt(cursor, pool, new TableRoster(pool, this::metricsOf, now != null));
            attempt = now;
            PlannerCall.register(job.run(), this);
            now.tables().start();
        }
        now.pool().check();
        if (now.tables().ended() && now.pool().splits.isEmpty()) {
            return new SplitPage<>(List.of(), Gate.NONE, cursor, Next.NEVER);
        }
        try {
            return new SplitPage<>(now.pool().splits.take(WAIT), Gate.NONE, cursor, Next.NOW);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    @Override
    public Comparator<SyncSplit> order() {
        return Comparator.comparing(split -> split.work().large());
    }

    /** This and the next are for any thread. */
    void accept(Outcome outcome) {
        requireNonNull(attempt).tables().accept(outcome);
    }

    List<TableProgress> progress() {
        return requireNonNull(attempt).tables().progress();
    }

    private TableMetrics metricsOf(String table) {
        return metrics.computeIfAbsent(
                table, name -> new TableMetrics(job instanceof JobTables.Many ? group.addGroup("table", name) : group));
    }

    @Override
    public void close() {
        PlannerCall.unregister(job.run(), this);
        Attempt last = attempt;
        if (last != null) {
            last.close();
        }
        if (job instanceof JobTables.Many many) {
            many.discovery().close();
        }
    }
}
