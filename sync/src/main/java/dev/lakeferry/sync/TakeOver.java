package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.engine.savepoint.SavedSinkState;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TakeOverSplits;
import dev.lakeferry.sync.internal.table.TargetState;
import java.util.concurrent.Callable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;

/**
 * Begins a sync where a stock job's savepoint ends, in two commits. The first, made here, has the stock sink's pending
 * files, under its user. The second is the sync job's first step: the rows of the pending splits, with the position.
 * Until that lands the target has no position, and another run does whichever of the two is missing.
 */
@Internal
record TakeOver(String savepoint, Callable<TableSync.StockJob> reader) {
    private static final String RELOAD = "sync into a new target";

    /** Makes every check before it writes. Once the target has a position, the savepoint is no longer read. */
    SyncContext prepare(SyncRequest request, int parallelism) throws Exception {
        if (!request.target().exists()) {
            throw refusal(
                    "there is no table %s. Give --to the table that the stock job wrote".formatted(request.target()));
        }
        try (OpenTable target = request.target().load()) {
            TargetState state = TargetState.of(target.table());
            if (state.position() != null) {
                return SyncSetup.prepare(request, parallelism);
            }
            TableSync.StockJob job = reader.call();
            try (TableLoader loader = request.source().open()) {
                job.checkSource().accept(loader.load());
            }
            requireLastWriter(request, state, job.handover());
            var takeOver = TakeOverSplits.of(job.snapshotId(), job.splits(), state.latestId());
            SyncSetup.prepare(request, parallelism, takeOver);

            SavedSinkState.commitPending(target.table(), job.handover(), RELOAD);
            TargetState flushed = TargetState.of(target.table());
            requireLastWriter(request, flushed, job.handover());
            return SyncSetup.prepare(request, parallelism, takeOver.after(flushed.latestId()));
        }
    }

    /** Rows from anyone else, or from after the savepoint, would be written again. */
    private void requireLastWriter(SyncRequest request, TargetState state, StockSinkHandover handover) {
        Snapshot last = state.foreign();
        if (last == null) {
            return;
        }
        if (!last.commitUser().equals(handover.commitUser())) {
            throw refusal(
                    "%s was last written by commit user %s, not by the savepoint's %s. Give the table that this job wrote and nothing has written since, or %s"
                            .formatted(request.target(), last.commitUser(), handover.commitUser(), RELOAD));
        }
        if (handover.isOutrunBy(last.commitIdentifier())) {
            throw refusal("the stock job has committed to %s since. Stop that job with a savepoint, and give that one"
                    .formatted(request.target()));
        }
    }

    private Refusal refusal(String reason) {
        return new Refusal(
                Failures.printable("Cannot take over from savepoint %s: %s.".formatted(savepoint.strip(), reason)));
    }
}
