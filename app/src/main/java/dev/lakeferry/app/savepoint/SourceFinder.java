package dev.lakeferry.app.savepoint;

import static dev.lakeferry.source.engine.SavedSourceState.MONITOR_STATE;
import static dev.lakeferry.source.engine.SavedSourceState.QUEUE_STATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lakeferry.app.savepoint.Savepoint.Kind;
import dev.lakeferry.app.savepoint.Savepoint.Source;
import dev.lakeferry.source.engine.SavedSourceState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Finds a savepoint's Iceberg sources and reads their state. */
record SourceFinder(SavepointFolder folder, Metadata metadata) {
    private static final String READER_STATE = "SourceReaderState";
    private static final String QUEUE_SERIALIZER = "org.apache.flink.runtime.state.JavaSerializer";

    /** The legacy source's reader operator, and the splits in its queues. */
    private record Queue(Operator operator, List<byte[]> splits) {}

    List<Source> find() throws IOException {
        List<Source> sources = new ArrayList<>();
        for (Operator operator : metadata.operators()) {
            StateBytes coordinator = operator.coordinator();
            Versioned state = coordinator == null ? null : Versioned.ofCoordinator(folder.read(coordinator));
            if (state != null && SavedSourceState.isOurs(state)) {
                sources.add(new Source(
                        Kind.OURS, List.of(operator), SavedSourceState.ofOurs(state, readerSplits(operator))));
            } else if (state != null && SavedSourceState.isStock(state)) {
                sources.add(new Source(
                        Kind.STOCK, List.of(operator), SavedSourceState.ofStock(state, readerSplits(operator))));
            }
        }
        sources.addAll(legacy());
        return sources;
    }

    private List<Versioned> readerSplits(Operator operator) throws IOException {
        return Versioned.ofElements(operator.elements(READER_STATE, folder));
    }

    private List<Source> legacy() throws IOException {
        List<Operator> monitors = holdingOnly(MONITOR_STATE);
        List<Queue> queues = queues();
        List<Source> sources = new ArrayList<>();
        for (Operator monitor : monitors) {
            Queue queue = takeQueueOf(monitor, monitors, queues);
            var state = SavedSourceState.ofLegacy(monitor.elements(MONITOR_STATE, folder), queue.splits());
            sources.add(new Source(Kind.LEGACY, List.of(monitor, queue.operator()), state));
        }
        if (queues.stream().anyMatch(queue -> !queue.splits().isEmpty())) {
            throw unpaired();
        }
        return sources;
    }

    /** A savepoint does not link a reader to its monitor, but an empty queue is as good as any other. */
    private static Queue takeQueueOf(Operator monitor, List<Operator> monitors, List<Queue> queues) throws IOException {
        List<Queue> named = queues.stream()
                .filter(queue -> isReaderOf(queue.operator(), monitor))
                .toList();
        List<Queue> fitting = named.isEmpty() ? queues : named;
        List<Queue> filled =
                fitting.stream().filter(queue -> !queue.splits().isEmpty()).toList();
        long rivals = monitors.stream()
                .filter(other -> named.isEmpty() || other.name().equals(monitor.name()))
                .count();
        if (fitting.isEmpty() || (!filled.isEmpty() && (rivals > 1 || filled.size() > 1))) {
            throw unpaired();
        }
        Queue queue = filled.isEmpty() ? fitting.get(0) : filled.get(0);
        queues.remove(queue);
        return queue;
    }

    private static boolean isReaderOf(Operator reader, Operator monitor) {
        return reader.name().endsWith(" reader")
                && monitor.name().endsWith(reader.name().replaceFirst("reader$", "monitor"));
    }

    /** Users' operators may have a state of the same name. */
    private List<Queue> queues() throws IOException {
        List<Queue> queues = new ArrayList<>();
        for (Operator operator : holdingOnly(QUEUE_STATE)) {
            byte[] head = folder.readHead(operator.subtasks().get(0).stream());
            if (new String(head, ISO_8859_1).contains(QUEUE_SERIALIZER)) {
                List<byte[]> splits = operator.elements(QUEUE_STATE, folder);
                if (splits.isEmpty() || splits.stream().anyMatch(SavedSourceState::isQueuedSplit)) {
                    queues.add(new Queue(operator, splits));
                }
            }
        }
        return queues;
    }

    private List<Operator> holdingOnly(String stateName) {
        return metadata.operators().stream()
                .filter(operator -> operator.stateNames().equals(Set.of(stateName)) && !operator.opaque())
                .toList();
    }

    private static IOException unpaired() {
        return new SavepointException(
                "It does not tell which legacy Iceberg reader belongs to which monitor.",
                "Take another savepoint once the readers have caught up.");
    }
}
