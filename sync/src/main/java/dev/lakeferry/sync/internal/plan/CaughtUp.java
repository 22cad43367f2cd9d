package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.LastFailure;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out before a run with {@code --once} that it has nothing to do, by the look that its job would begin and end with. */
@Internal
public final class CaughtUp {
    private static final Logger LOG = LoggerFactory.getLogger(CaughtUp.class);

    private CaughtUp() {}

    /** Null if there is work, or a failure, which the job then meets and handles. */
    public static @Nullable TableProgress check(SyncContext sync, int channels) {
        if (sync.startId().isEmpty() || sync.request().start() != SyncRequest.Start.GO_ON) {
            return null;
        }
        try (var planner = new TablePlanner(sync, channels, new TableMetrics(new UnregisteredMetricsGroup()))) {
            TablePlanner.Look look = planner.look();
            if (look == null || !look.reached()) {
                return null;
            }
            LastFailure.clear(planner.targetTable());
            return planner.upToDate(sync.request().source().toString(), look);
        } catch (IOException | RuntimeException e) {
            LOG.info(
                    "Starting a job, since a look at {} failed.",
                    sync.request().target(),
                    sync.request().hideSecrets(e));
            return null;
        }
    }

    /** The same for a table that is not set up yet. It makes no target. */
    public static @Nullable TableProgress check(SyncRequest request, int channels) throws IOException {
        return request.start() == SyncRequest.Start.GO_ON && request.target().exists()
                ? check(SyncSetup.prepare(request.withOnce(), channels), channels)
                : null;
    }
}
