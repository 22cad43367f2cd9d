package dev.lakeferry.app.savepoint;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.savepoint.Savepoint.Source;
import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.engine.SavedSourceState;
import dev.lakeferry.sync.TableSync;
import java.io.IOException;

/** Reads the savepoint of a stock job that did nothing but copy one table, for {@code sync --take-over}. */
public final class StockCopy {
    private static final String RELOAD = "sync into a new target";

    private final String location;
    private final boolean filtered;

    /** With {@code filtered}, the sync has a {@code --where}. */
    public StockCopy(String location, boolean filtered) {
        this.location = location;
        this.filtered = filtered;
    }

    public TableSync.StockJob read() throws IOException {
        Savepoint savepoint = Savepoint.read(location);
        requirePlainCopy(savepoint);
        SavedSourceState source = savepoint.sources().get(0).state();
        return new TableSync.StockJob(
                source.snapshotId(),
                source.splits(),
                source::checkSnapshot,
                requireNonNull(savepoint.sinks().get(0).handover()));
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
        if (!source.state().following()) {
            throw refusal("its source was not following the table, so it names no snapshot. Instead, " + RELOAD);
        }
        if (source.state().filtered() && !filtered) {
            throw refusal("its source had a row filter. Give the same one with --where");
        }
    }

    private Refusal refusal(String reason) {
        return new Refusal(
                Failures.printable("Cannot take over from savepoint %s: %s.".formatted(location.strip(), reason)));
    }
}
