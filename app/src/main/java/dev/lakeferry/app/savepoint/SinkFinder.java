package dev.lakeferry.app.savepoint;

import static dev.lakeferry.sink.engine.savepoint.SavedSinkState.STOCK_COORDINATED_STATE;
import static dev.lakeferry.sink.engine.savepoint.SavedSinkState.STOCK_PENDING_STATE;
import static dev.lakeferry.sink.engine.savepoint.SavedSinkState.STOCK_USER_STATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lakeferry.app.savepoint.Savepoint.Kind;
import dev.lakeferry.app.savepoint.Savepoint.Sink;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.engine.savepoint.SavedSinkState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.paimon.manifest.ManifestCommittable;

/** Finds a savepoint's Paimon sinks and reads their state. */
record SinkFinder(SavepointFolder folder, Metadata metadata) {

    List<Sink> find() throws IOException {
        if (!holding(STOCK_COORDINATED_STATE).isEmpty()) {
            throw new SavepointException(
                    "Its Paimon sink commits from the writers' coordinator.",
                    "Run the stock job with a committer operator, then take another savepoint.");
        }
        List<Sink> sinks = new ArrayList<>();
        for (Operator operator : holding(STOCK_USER_STATE)) {
            if (operator.stateNames().contains(STOCK_PENDING_STATE)) {
                sinks.add(stock(operator));
            }
        }
        for (Operator operator : holding(SavedSinkState.PRE_COMMIT_STATE)) {
            sinks.add(ours(operator));
        }
        return sinks;
    }

    /** Writers and bucket assigners that have state hold their committer's user. */
    private Sink stock(Operator committer) throws IOException {
        String user = commitUser(committer);
        List<Operator> operators = new ArrayList<>(List.of(committer));
        for (Operator operator : holding(STOCK_USER_STATE)) {
            if (!operator.stateNames().contains(STOCK_PENDING_STATE)
                    && commitUser(operator).equals(user)) {
                operators.add(operator);
            }
        }
        List<ManifestCommittable> pending = new ArrayList<>();
        for (Versioned element : Versioned.ofElements(committer.elements(STOCK_PENDING_STATE, folder))) {
            pending.add(SavedSinkState.stockCommittable(element.version(), element.bytes()));
        }
        pending.sort(Comparator.comparingLong(ManifestCommittable::identifier));
        return new Sink(
                Kind.STOCK, operators, new StockSinkHandover(user, metadata.checkpointId(), pending), List.of());
    }

    private String commitUser(Operator operator) throws IOException {
        Set<String> users = new HashSet<>();
        for (byte[] element : operator.elements(STOCK_USER_STATE, folder)) {
            users.add(SavedSinkState.stockCommitUser(element));
        }
        if (users.size() != 1) {
            throw new IOException("Operator %s has %s Paimon commit users.".formatted(operator.id(), users.size()));
        }
        return users.iterator().next();
    }

    /** Flink keeps any sink's committables in one format. Ours are those that name the job. */
    private Sink ours(Operator preCommit) throws IOException {
        List<Versioned> stored = Versioned.ofElements(preCommit.elements(SavedSinkState.PRE_COMMIT_STATE, folder));
        if (stored.size() != 1) {
            throw new IOException("Operator %s has %s states of a sink.".formatted(preCommit.id(), stored.size()));
        }
        var state = SavedSinkState.job(stored.get(0).version(), stored.get(0).bytes());
        List<Operator> operators = new ArrayList<>(List.of(preCommit));
        List<SavedSinkState.PendingFiles> pending = new ArrayList<>();
        for (Operator operator : holding(STOCK_PENDING_STATE)) {
            int before = pending.size();
            for (Versioned collector : Versioned.ofElements(operator.elements(STOCK_PENDING_STATE, folder))) {
                for (Versioned committable : collector.committables()) {
                    if (new String(committable.bytes(), ISO_8859_1).contains(state.job())) {
                        pending.add(SavedSinkState.pendingFiles(committable.version(), committable.bytes()));
                    }
                }
            }
            if (pending.size() > before) {
                operators.add(operator);
            }
        }
        SavedSinkState.OTHER_STATES.forEach(name -> operators.addAll(holding(name)));
        return new Sink(Kind.OURS, operators, state.handover(), pending);
    }

    private List<Operator> holding(String stateName) {
        return metadata.operators().stream()
                .filter(operator -> operator.stateNames().contains(stateName))
                .toList();
    }
}
