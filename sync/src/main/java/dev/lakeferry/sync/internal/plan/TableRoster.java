package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sync.internal.step.Outcome;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables that a job has now. It starts a {@link TableDriver} for each that is listed, and stops one that no longer is. */
final class TableRoster {
    private static final Logger LOG = LoggerFactory.getLogger(TableRoster.class);
    private static final int INTERVALS_BETWEEN_LISTINGS = 8;

    private final PlanningPool pool;
    private final Function<String, TableMetrics> metrics;
    private final boolean restarted;
    private final Map<String, TableDriver> drivers = new ConcurrentHashMap<>();
    /** The tables that were dropped, or that the listing refuses. */
    private final Map<String, TableProgress> others = new ConcurrentHashMap<>();

    private final LookSchedule retries = new LookSchedule(Duration.ZERO, () -> 1);
    private final SerialTask listing;
    private volatile boolean listed;
    private boolean closed;

    TableRoster(PlanningPool pool, Function<String, TableMetrics> metrics, boolean restarted) {
        this.pool = pool;
        this.metrics = metrics;
        this.restarted = restarted;
        this.listing = pool.task(this::list);
    }

    void start() {
        listing.wake();
    }

    void accept(Outcome outcome) {
        TableDriver driver = drivers.get(outcome.table());
        if (driver != null) {
            driver.accept(outcome);
        }
    }

    boolean ended() {
        return pool.job.once() && listed && drivers.values().stream().allMatch(TableDriver::ended);
    }

    /** By name. */
    List<TableProgress> progress() {
        Map<String, TableProgress> all = new TreeMap<>(others);
        drivers.forEach((name, driver) -> all.put(name, driver.progress()));
        return List.copyOf(all.values());
    }

    synchronized void close() {
        closed = true;
        drivers.values().forEach(TableDriver::stop);
    }

    private void list() {
        if (pool.job instanceof JobTables.One one) {
            add(one.sync().request().source().toString(), one.sync().request(), one.sync());
        } else if (pool.job instanceof JobTables.Many many) {
            try {
                // The planner of the tasks' last start may still be listing.
                synchronized (many.discovery()) {
                    update(many.discovery().list());
                }
            } catch (IOException | RuntimeException e) {
                if (!retries.retrySoon() && many.once()) {
                    throw new Refusal(Failures.line(e), e);
                }
                LOG.warn("Cannot list the tables, and will try again: {}", Failures.line(e));
                listing.wakeAt(retries.dueAt());
                return;
            }
            if (!many.once()) {
                listing.wakeAt(System.nanoTime()
                        + INTERVALS_BETWEEN_LISTINGS * many.interval().toNanos());
            }
        }
        listed = true;
        pool.splits.interrupt();
    }

    private void update(TableDiscovery.Listing now) {
        pool.setTables(now.tables().size());
        for (String name : List.copyOf(drivers.keySet())) {
            if (!now.tables().containsKey(name)) {
                TableDriver driver = requireNonNull(drivers.get(name));
                driver.stop();
                others.put(
                        name,
                        TableProgress.of(
                                name,
                                TableProgress.State.DROPPED,
                                driver.progress().snapshot(),
                                null));
                drivers.remove(name);
                LOG.warn("{} is no longer among the source's tables. Its target is kept.", name);
            }
        }
        others.values()
                .removeIf(table -> table.state() == TableProgress.State.FAILED
                        && !now.refused().containsKey(table.name()));
        now.refused().forEach((name, reason) -> {
            var refused = TableProgress.of(name, TableProgress.State.FAILED, null, reason);
            if (!refused.equals(others.put(name, refused))) {
                LOG.warn("Refused {}: {}", name, reason);
            }
        });
        new TreeMap<>(now.tables())
                .forEach((name, request) -> add(name, pool.job.once() ? request.withOnce() : request, null));
    }

    private synchronized void add(String name, SyncRequest request, @Nullable SyncContext sync) {
        if (!closed && !drivers.containsKey(name)) {
            // A table that comes back is not resynced or recreated again.
            SyncRequest now = others.remove(name) == null ? request : request.withStart(SyncRequest.Start.GO_ON);
            TableMetrics counts = metrics.apply(name);
            if (restarted) {
                counts.failed();
            }
            var driver = new TableDriver(name, now, sync, pool, counts, restarted);
            drivers.put(name, driver);
            driver.start();
        }
    }
}
