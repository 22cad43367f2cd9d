package dev.lakeferry.app.savepoint;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.lakeferry.app.savepoint.Savepoint.Sink;
import dev.lakeferry.app.savepoint.Savepoint.Source;
import dev.lakeferry.app.savepoint.SavepointWriter.Identity;
import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Locations;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.engine.savepoint.SavedSinkState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** Rewrites a savepoint of the stock connectors for ours, and says what the new job must set to restore it. */
final class Conversion {
    private final Savepoint input;
    private final SavepointWriter writer;
    private final Uids uids;
    private final List<String> lines = new ArrayList<>();

    private Conversion(Savepoint input, Map<String, String> asked) {
        this.uids = new Uids(input.metadata(), asked);
        this.input = input;
        this.writer = new SavepointWriter(input);
    }

    /** Takes the uids that the user asked for, by old operator id. Returns the lines to print. */
    static List<String> run(Savepoint input, String out, Map<String, String> asked) {
        if (out.isBlank() || asked.containsValue("")) {
            throw new Refusal("Cannot convert with an empty --out or uid. Give --out FOLDER, and any --uid as ID=UID.");
        }
        var folder = new Path(Locations.normalize(out));
        try {
            var conversion = new Conversion(input, asked);
            conversion.lines.add("Wrote %s. In the job with Lakeferry's connectors:".formatted(folder));
            conversion.convert();
            conversion.requireFree(folder);
            conversion.writer.writeTo(folder);
            return conversion.lines;
        } catch (Exception e) {
            String remedy = e instanceof SavepointException ? "" : " Give --out a new folder that you can write to.";
            throw new Refusal(
                    Failures.printable("Cannot convert savepoint %s into %s. %s%s"
                            .formatted(input.folder().path(), folder, e.getMessage(), remedy)),
                    e);
        }
    }

    private void convert() throws Exception {
        List<Source> sources = input.stockSources();
        List<Sink> sinks = input.stockSinks();
        if (sources.isEmpty() && sinks.isEmpty()) {
            throw new SavepointException(
                    "It holds no state of a stock Iceberg source or Paimon sink.", "Restore it as it is.");
        }
        for (Source source : sources) {
            convert(source);
        }
        for (Sink sink : sinks) {
            convert(sink);
        }
        // An entry with no state would only hold the new job to the old one's maximum parallelism.
        for (Operator operator : input.others()) {
            if (operator.needsOwner()) {
                String uid = uids.forOther(operator);
                writer.keep(Identity.of(operator, uid), operator);
                advise(
                        "Operator " + operator.label() + ", with " + Inspection.holdings(operator),
                        uids.advice(operator, uid));
            }
        }
        for (Operator operator : input.ownOperators()) {
            writer.keep(Identity.of(operator, null), operator);
        }
        uids.requireAllUsed();
    }

    private void convert(Source source) throws IOException {
        if (!source.state().following() && source.state().splits().isEmpty()) {
            throw new SavepointException(
                    "It does not tell whether its Iceberg source had read nothing yet, or all of a bounded read.",
                    "Take a savepoint while the source is reading, or start the new job with no state.");
        }
        Operator old = source.operators().get(0);
        int maxParallelism =
                source.operators().get(source.operators().size() - 1).maxParallelism();
        String uid = uids.forSource(old);
        writer.addSource(Identity.of(old, uid), maxParallelism, source.state().serialize(Versioned::new));
        advise("Iceberg source, in place of " + old.label(), uids.advice(old, uid));
    }

    private void convert(Sink sink) throws Exception {
        Operator committer = sink.operators().get(0);
        String uid = uids.forSink(committer);
        StockSinkHandover handover = Objects.requireNonNull(sink.handover());
        Map<String, List<byte[]>> chores = new TreeMap<>();
        for (String name : SavedSinkState.STOCK_CHORE_STATES) {
            if (committer.hasElements(name)) {
                chores.put(name, committer.elements(name, input.folder()));
            }
        }
        for (var operator : SavedSinkState.convert(handover, chores, uid, writersMaxParallelism(sink))) {
            writer.addOperator(
                    Identity.of(operator.name(), operator.uid()), operator.maxParallelism(), operator.state());
        }
        advise("Paimon sink, in place of " + committer.label(), uids.advice(committer, uid));
    }

    /** An append table's writer has no state to be found by, but shares the value with the operators around it. */
    private int writersMaxParallelism(Sink sink) {
        List<Operator> writers = sink.operators().subList(1, sink.operators().size());
        return (writers.isEmpty() ? input.others() : writers)
                .stream()
                        .filter(operator -> operator.maxParallelism() > 1)
                        .collect(groupingBy(Operator::maxParallelism, TreeMap::new, counting()))
                        .entrySet()
                        .stream()
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)
                        .orElse(KeyGroupRangeAssignment.DEFAULT_LOWER_BOUND_MAX_PARALLELISM);
    }

    private void advise(String operator, String advice) {
        lines.addAll(List.of("", operator, "  " + advice));
    }

    private void requireFree(Path folder) throws IOException {
        FileSystem files = folder.getFileSystem();
        for (Path path = folder.makeQualified(files); path != null; path = path.getParent()) {
            if (path.equals(input.folder().path())) {
                throw new IOException("That would change the savepoint itself.");
            }
        }
        if (files.exists(folder) && (!files.getFileStatus(folder).isDir() || files.listStatus(folder).length > 0)) {
            throw new IOException("That is not an empty folder.");
        }
    }
}
