package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.job.JobCounters;
import dev.lakeferry.sync.internal.plan.FailureClassifier;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** The client's own look at the one table of a job. It does not rest on what the job says. */
final class TableWatch implements AutoCloseable {
    private static final long SILENCE_SECONDS = 10;

    private final SyncContext sync;
    private final TableLoader source;
    // Clients of catalogs and stores retry in silence for minutes, so the tables are looked at on another thread.
    private final ExecutorService looker =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lakeferry-status"));
    private @Nullable Future<SyncStatus> looking;
    private @Nullable OpenTable target;
    private @Nullable SyncStatus last;
    private List<Object> seen = List.of();
    private long staleAt = System.nanoTime();

    TableWatch(SyncContext sync) {
        this.sync = sync;
        this.source = sync.request().source().open();
    }

    SyncContext sync() {
        return sync;
    }

    /** The result is a claim about the target, so the target is judged once more. */
    SyncResult judge(JobCounters.Values counts) throws IOException {
        FileStoreTable table = target().table();
        TargetState state = TargetState.of(table);
        sync.checkTarget(state);
        return new SyncResult(
                counts.rows(),
                state.sourceSnapshot(),
                state.whyNotEqual(table),
                counts.bytesCopied(),
                counts.bytesDecoded(),
                TableReport.of(counts.tables()));
    }

    SyncJob.Progress look(JobCounters.Values counts, @Nullable String notice) throws InterruptedException {
        if (looking == null) {
            looking = looker.submit(this::status);
        }
        SyncStatus status = null;
        String failure;
        try {
            status = looking.get(SILENCE_SECONDS, TimeUnit.SECONDS);
            looking = null;
            failure = FailureClassifier.lastFailure(sync.run(), sync.request()).orElse(null);
        } catch (TimeoutException e) {
            failure = "the catalog or the store does not answer.";
        } catch (ExecutionException e) {
            looking = null;
            failure = Failures.line(sync.request().hideSecrets(e));
        }
        return new SyncJob.Progress(counts.rows(), status, failure, notice, TableReport.of(counts.tables()));
    }

    /** On the looker's thread. While the source stays as it is, the target's half of an "up to date" stands for a while. */
    private SyncStatus status() throws IOException {
        SyncStatus known = last;
        Duration span = sync.request().policy().quietSpan(target().table());
        // Taken before the check, so that it is never of a later state than the status.
        List<Object> version = span.isZero() ? List.of() : TableLoader.version(source.load());
        if (known != null && known.upToDate() && version.equals(seen) && System.nanoTime() - staleAt < 0) {
            return known;
        }
        last = null;
        seen = version;
        staleAt = System.nanoTime() + span.toNanos();
        last = StatusCheck.ofRunning(sync.request(), source, target());
        return last;
    }

    private synchronized OpenTable target() throws IOException {
        if (target == null) {
            target = sync.request().target().load();
        }
        return target;
    }

    @Override
    public void close() {
        looker.shutdownNow();
        source.close();
        if (target != null) {
            target.close();
        }
    }
}
