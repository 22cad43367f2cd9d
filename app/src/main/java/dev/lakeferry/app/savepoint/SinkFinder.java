package dev.lakeferry.app.savepoint;

import static dev.lakeferry.sink.internal.stock.StockSinkState.COORDINATED_STATE;
import static dev.lakeferry.sink.internal.stock.StockSinkState.PENDING_STATE;
import static dev.lakeferry.sink.internal.stock.StockSinkState.USER_STATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lakeferry.app.savepoint.Savepoint.Kind;
import dev.lakeferry.app.savepoint.Savepoint.Sink;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.CommittableSerializer;
import dev.lakeferry.sink.internal.state.PreCommitState;
import dev.lakeferry.sink.internal.state.PreCommitStateSerializer;
import dev.lakeferry.sink.internal.state.SinkStates;
import dev.lakeferry.sink.internal.state.StockSinkHandover;
import dev.lakeferry.sink.internal.stock.StockSinkState;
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
        if (!holding(COORDINATED_STATE).isEmpty()) {
            throw new SavepointException(
                    "Its Paimon sink commits from the writers' coordinator.",
                    "Run the stock job with a committer operator, then take another savepoint.");
        }
        List<Sink> sinks = new ArrayList<>();
        for (Operator operator : holding(USER_STATE)) {
            if (operator.stateNames().contains(PENDING_STATE)) {
                sinks.add(stock(operator));
            }
        }
        for (Operator operator : holding(SinkStates.PRE_COMMIT_STATE)) {
            sinks.add(ours(operator));
        }
        return sinks;
    }

    /** Writers and bucket assigners that have state hold their committer's user. */
    private Sink stock(Operator committer) throws IOException {
        String user = commitUser(committer);
        List<Operator> operators = new ArrayList<>(List.of(committer));
        for (Operator operator : holding(USER_STATE)) {
            if (!operator.stateNames().contains(PENDING_STATE)
                    && commitUser(operator).equals(user)) {
                operators.add(operator);
            }
        }
        List<ManifestCommittable> pending = new ArrayList<>();
        for (Versioned element : Versioned.ofElements(committer.elements(PENDING_STATE, folder))) {
            pending.add(StockSinkState.committable(element.version(), element.bytes()));
        }
        pending.sort(Comparator.comparingLong(ManifestCommittable::identifier));
        return new Sink(
                Kind.STOCK, operators, new StockSinkHandover(user, metadata.checkpointId(), pending), List.of());
    }

    private String commitUser(Operator operator) throws IOException {
        Set<String> users = new HashSet<>();
        for (byte[] element : operator.elements(USER_STATE, folder)) {
            users.add(StockSinkState.commitUser(element));
        }
        if (users.size() != 1) {
            throw new IOException("Operator %s has %s Paimon commit users.".formatted(operator.id(), users.size()));
        }
        return users.iterator().next();
    }

    /** Flink keeps any sink's committables in one format. Ours are those that name the job. */
    private Sink ours(Operator preCommit) throws IOException {
        List<Versioned> stored = Versioned.ofElements(preCommit.elements(SinkStates.PRE_COMMIT_STATE, folder));
        if (stored.size() != 1) {
            throw new IOException("Operator %s has %s states of a sink.".formatted(preCommit.id(), stored.size()));
        }
        PreCommitState state = stored.get(0).read(new PreCommitStateSerializer());
        List<Operator> operators = new ArrayList<>(List.of(preCommit));
        List<Committable> pending = new ArrayList<>();
        for (Operator operator : holding(PENDING_STATE)) {
            int before = pending.size();
            for (Versioned collector : Versioned.ofElements(operator.elements(PENDING_STATE, folder))) {
                for (Versioned committable : collector.committables()) {
                    if (new String(committable.bytes(), ISO_8859_1).contains(state.job())) {
                        pending.add(committable.read(new CommittableSerializer()));
                    }
                }
            }
            if (pending.size() > before) {
                operators.add(operator);
            }
        }
        // These hold nothing to show, and nothing that tells one sink's from another's.
        operators.addAll(holding(SinkStates.GATE_STATE));
        operators.addAll(holding(SinkStates.PARTITIONS_STATE));
        return new Sink(Kind.OURS, operators, state.handover(), pending);
    }

    private List<Operator> holding(String stateName) {
        return metadata.operators().stream()
                .filter(operator -> operator.stateNames().contains(stateName))
                .toList();
    }
}
