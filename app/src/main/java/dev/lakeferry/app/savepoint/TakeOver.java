package dev.lakeferry.app.savepoint;

import dev.lakeferry.app.mirror.Backlog;
import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.app.mirror.Setup;
import dev.lakeferry.app.mirror.TargetState;
import dev.lakeferry.app.savepoint.Savepoint.Source;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.sink.internal.commit.Recovery;
import dev.lakeferry.sink.internal.state.Handover;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.source.internal.plan.Cursor;
import dev.lakeferry.source.internal.stock.StockImport;
import dev.lakeferry.source.internal.table.TableLoader;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/**
 * Begins a sync where a stock job's savepoint ends, in two commits. The first, made here, has the stock sink's pending
 * files, under its user. The second is the sync job's first leg: the rows of the pending splits, with the position.
 * Until that lands the target has no position, and another run does whichever of the two is missing.
 */
@Internal
public final class TakeOver {
    private static final String RELOAD = "sync into a new target";

    private final Request request;
    private final String location;

    private TakeOver(Request request, String location) {
        this.request = request;
        this.location = location;
    }

    /** Makes every check before it writes. Once the target has a position, the savepoint is no longer read. */
    public static Mirror prepare(Request request, int parallelism, String savepoint) throws Exception {
        var takeOver = new TakeOver(request, savepoint);
        if (!request.target().exists()) {
            throw takeOver.refusal(
                    "there is no table %s. Give --to the table that the stock job wrote".formatted(request.target()));
        }
        try (OpenTable target = request.target().load()) {
            TargetState found = TargetState.of(target.table());
            return found.position() == null
                    ? takeOver.begin(target.table(), found, parallelism)
                    : Setup.prepare(request, parallelism);
        }
    }

    private Mirror begin(FileStoreTable table, TargetState found, int parallelism) throws Exception {
        Savepoint savepoint = Savepoint.read(location);
        requirePlainCopy(savepoint);
        Source source = savepoint.sources().get(0);
        Cursor cursor = source.state().cursor();
        Handover handover = Objects.requireNonNull(savepoint.sinks().get(0).handover());
        try (TableLoader loader = request.source().open()) {
            StockImport.checkSnapshot(cursor, loader.load());
        }
        requireLastWriter(found, handover);
        var backlog = Backlog.of(cursor.snapshotId(), source.state().open(), found.latestId());
        Setup.prepare(request, parallelism, backlog);

        Recovery.flush(table, handover, RELOAD);

        TargetState flushed = TargetState.of(table);
        requireLastWriter(flushed, handover);
        return Setup.prepare(request, parallelism, backlog.after(flushed.latestId()));
    }

    private void requirePlainCopy(Savepoint savepoint) {
        if (savepoint.sources().size() != 1
                || savepoint.sinks().size() != 1
                || !savepoint.ownOperators().isEmpty()) {
            throw refusal(
                    "it must hold one stock Iceberg source and one stock Paimon sink and no other connector of theirs or ours, and it has %s and %s. Use 'lakeferry savepoint convert'"
                            .formatted(
                                    Text.count(savepoint.stockSources().size(), "such source"),
                                    Text.count(savepoint.stockSinks().size(), "such sink")));
        }
        for (Operator operator : savepoint.others()) {
            if (operator.holdsState() || operator.finished()) {
                throw refusal("operator %s has %s, so the job did more than copy. Use 'lakeferry savepoint convert'"
                        .formatted(operator.label(), operator.finished() ? "finished" : Inspection.holdings(operator)));
            }
        }
        Source source = savepoint.sources().get(0);
        if (source.state().cursor().stage() != Cursor.Stage.FOLLOWING) {
            throw refusal("its source was not following the table, so it names no snapshot. Instead, " + RELOAD);
        }
        if (source.filtered() && request.typed().where().isEmpty()) {
            throw refusal("its source had a row filter. Give the same one with --where");
        }
    }

    /** Rows from anyone else, or from after the savepoint, would be written again. */
    private void requireLastWriter(TargetState found, Handover handover) {
        Snapshot last = found.foreign();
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
                Text.printable("Cannot take over from savepoint %s: %s.".formatted(location.strip(), reason)));
    }
}
