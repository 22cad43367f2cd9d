package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.engine.savepoint.SavedSinkState;
import dev.lakeferry.source.engine.SavedSourceState;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a savepoint holds. Operators are told apart by their state, as most have no uid and Flink 1.20 stores no names.
 *
 * @param others the operators that are part of no source or sink here
 */
record Savepoint(
        SavepointFolder folder, Metadata metadata, List<Source> sources, List<Sink> sinks, List<Operator> others) {

    /** Who wrote a connector's state. */
    enum Kind {
        LEGACY("stock legacy"),
        STOCK("stock"),
        OURS("Lakeferry");

        final String label;

        Kind(String label) {
            this.label = label;
        }
    }

    /**
     * An Iceberg source, with its state in our terms.
     *
     * @param operators the first holds the position, the last emits the rows
     */
    record Source(Kind kind, List<Operator> operators, SavedSourceState state) {}

    /**
     * A Paimon sink.
     *
     * @param operators the first gathers the writers' files
     * @param handover what a stock sink left, also in a converted savepoint
     * @param pending what our sink had not yet committed
     */
    record Sink(
            Kind kind,
            List<Operator> operators,
            @Nullable StockSinkHandover handover,
            List<SavedSinkState.PendingFiles> pending) {}

    /** Reads and checks all that is shown or converted, or refuses. */
    static Savepoint read(String location) {
        if (location.isBlank()) {
            throw new Refusal("Cannot read a savepoint from an empty location. Give its folder.");
        }
        try {
            var folder = new SavepointFolder(location);
            Metadata metadata = MetadataReader.parse(folder.readMetadata());
            for (Operator operator : metadata.operators()) {
                for (StateBytes.InFile file : operator.files()) {
                    folder.requireWhole(file);
                }
            }
            List<Source> sources = new SourceFinder(folder, metadata).find();
            List<Sink> sinks = new SinkFinder(folder, metadata).find();
            List<Operator> others = new ArrayList<>(metadata.operators());
            sources.forEach(source -> others.removeAll(source.operators()));
            sinks.forEach(sink -> others.removeAll(sink.operators()));
            return new Savepoint(folder, metadata, sources, sinks, others);
        } catch (IOException | RuntimeException e) {
            throw new Refusal(
                    Failures.printable("Cannot read savepoint %s. %s".formatted(location.strip(), explain(e))), e);
        }
    }

    List<Source> stockSources() {
        return sources.stream().filter(source -> source.kind() != Kind.OURS).toList();
    }

    List<Sink> stockSinks() {
        return sinks.stream().filter(sink -> sink.kind() != Kind.OURS).toList();
    }

    /** The operators of our own connectors, in a job that had already swapped one in. */
    List<Operator> ownOperators() {
        List<Operator> own = new ArrayList<>(metadata.operators());
        own.removeAll(others);
        stockSources().forEach(source -> own.removeAll(source.operators()));
        stockSinks().forEach(sink -> own.removeAll(sink.operators()));
        return own;
    }

    private static String explain(Exception e) {
        String message = Objects.requireNonNullElse(e.getMessage(), "");
        if (e instanceof SavepointException || e instanceof Refusal || message.startsWith("Cannot restore")) {
            return message;
        }
        String reason = e instanceof EOFException
                ? "It is truncated or damaged."
                : e instanceof IOException ? message : "It is damaged: " + message + ".";
        return reason + " Give the folder of a whole savepoint.";
    }
}
