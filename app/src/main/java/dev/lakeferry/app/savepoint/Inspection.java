package dev.lakeferry.app.savepoint;

import static dev.lakeferry.app.savepoint.Text.count;

import dev.lakeferry.app.savepoint.Savepoint.Sink;
import dev.lakeferry.app.savepoint.Savepoint.Source;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.source.engine.SavedSourceState;
import dev.lakeferry.source.model.IcebergSplit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.sink.CommitMessage;

/** The lines that {@code savepoint inspect} prints. */
final class Inspection {
    private final List<String> lines = new ArrayList<>();

    private Inspection() {}

    static List<String> of(Savepoint savepoint) {
        var inspection = new Inspection();
        inspection.describe(savepoint);
        return inspection.lines;
    }

    /** What an operator that is no connector holds. */
    static String holdings(Operator operator) {
        List<String> parts = new ArrayList<>();
        if (operator.finished()) {
            parts.add("finished");
        }
        if (operator.opaque()) {
            parts.add("keyed or raw state");
        }
        if (operator.coordinator() != null) {
            parts.add("coordinator state");
        }
        operator.stateNames().forEach(name -> parts.add("operator state '" + name + "'"));
        return String.join(", ", parts);
    }

    private void describe(Savepoint savepoint) {
        Metadata metadata = savepoint.metadata();
        lines.add("Savepoint " + savepoint.folder().path());
        field("checkpoint", metadata.checkpointId());
        field("taken as", metadata.kind());
        savepoint.sources().forEach(this::describe);
        savepoint.sinks().forEach(this::describe);
        heading("Other operators");
        List<Operator> stateful =
                savepoint.others().stream().filter(Operator::needsOwner).toList();
        stateful.forEach(operator -> lines.add("  " + operator.label() + ": " + holdings(operator)));
        lines.add("  " + (savepoint.others().size() - stateful.size()) + " with no state");
    }

    private void describe(Source source) {
        SavedSourceState state = source.state();
        List<IcebergSplit> splits = state.splits();
        heading("Iceberg source (" + source.kind().label + ")");
        field("operator", source.operators().get(0).label());
        state.tableUuid().ifPresent(uuid -> field("table uuid", uuid));
        field("last snapshot id", Objects.requireNonNullElse(state.snapshotId(), "none"));
        state.unfinishedStep().ifPresent(step -> field("planning", step));
        long begun = splits.stream()
                .filter(split -> !split.resume().equals(IcebergSplit.Resume.START))
                .count();
        List<String> files = splits.stream()
                .flatMap(split -> split.remaining().stream())
                .map(task -> task.file().path())
                .distinct()
                .toList();
        field(
                "pending splits",
                "%s (%s half read), in %s".formatted(splits.size(), begun, count(files.size(), "file")));
        if (!files.isEmpty()) {
            field("next file", files.get(0));
        }
    }

    private void describe(Sink sink) {
        heading("Paimon sink (" + sink.kind().label + ")");
        field("operator", sink.operators().get(0).label());
        List<CommitMessage> messages = new ArrayList<>();
        StockSinkHandover handover = sink.handover();
        if (handover != null) {
            field(sink.kind() == Savepoint.Kind.OURS ? "taking over from" : "commit user", handover.commitUser());
            handover.pending().forEach(pending -> messages.addAll(pending.fileCommittables()));
        }
        sink.pending().stream()
                .map(files -> Map.entry(files.tableId(), files.commitUser()))
                .distinct()
                .forEach(origin -> {
                    field("table id", origin.getKey());
                    field("commit user", origin.getValue());
                });
        sink.pending().forEach(pending -> messages.addAll(pending.messages()));
        List<DataFileMeta> files = Commits.dataFiles(messages).toList();
        long rows = files.stream().mapToLong(DataFileMeta::rowCount).sum();
        field("uncommitted files", files.size() + ", with " + count(rows, "row"));
    }

    private void heading(String text) {
        lines.add("");
        lines.add(text);
    }

    private void field(String name, Object value) {
        lines.add("  %-18s %s".formatted(name, value));
    }
}
