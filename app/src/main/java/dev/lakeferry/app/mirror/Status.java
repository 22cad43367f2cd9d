package dev.lakeferry.app.mirror;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.plan.History;
import dev.lakeferry.source.internal.table.TableAddress;
import dev.lakeferry.source.internal.table.TableLoader;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * How far a target is behind its source.
 *
 * @param current whether a plain read of the target gives the source's rows
 * @param snapshotsBehind null if history does not link the two, as after a rollback or an expiry
 * @param lag the age of the oldest commit that the target lacks
 * @param problem why a plain sync cannot go on, and the remedy
 * @param note what else keeps the target from being equal, apart from the lag
 */
public record Status(
        @Nullable Long sourceSnapshot,
        TargetState target,
        boolean current,
        @Nullable Integer snapshotsBehind,
        Duration lag,
        @Nullable String problem,
        @Nullable String note) {

    /** {@code typed} counts only for a target that has no position yet. */
    public static Status of(
            TableLoader loader, TableAddress address, OpenTable open, TableAccess access, Definition typed) {
        // In this order, or a running sync could record a snapshot that the source as loaded lacks.
        FileStoreTable table = open.table();
        TargetState target = TargetState.of(table);
        Table source = loader.load();
        Position position = target.position();
        Definition definition = position == null ? typed : position.definition();
        var history = new History(source, definition.branch());
        Snapshot head = null;
        String problem = null;
        try {
            head = history.head();
            open.requireAtomicCommits();
            Setup.check(
                    new Request(
                            address,
                            access,
                            definition.withRenames(List.of()),
                            false,
                            Map.of(),
                            false,
                            false,
                            false,
                            Duration.ZERO),
                    source,
                    target);
        } catch (Refusal | IllegalArgumentException e) {
            problem = e.getMessage();
        }
        Long headId = head == null ? null : head.snapshotId();
        Long at = position == null ? null : position.snapshotId();
        String note = null;
        if (position != null && problem == null) {
            note = position.expiredIn(source)
                    ? "The target's snapshot has expired in the source, so sync loads the table anew."
                    : whyNotEqual(table, target);
        }
        boolean current = problem == null
                && note == null
                && Objects.equals(at, headId)
                && OldRows.fit(source, definition, table, target);

        List<Snapshot> missing = history.between(at, head);
        List<HistoryEntry> log = source.history();
        long since = missing != null && !missing.isEmpty()
                ? missing.get(0).timestampMillis()
                : Objects.equals(at, headId) || log.isEmpty()
                        ? Long.MAX_VALUE
                        : log.get(log.size() - 1).timestampMillis();
        Duration lag = Duration.ofMillis(Math.max(0, System.currentTimeMillis() - since));
        return new Status(headId, target, current, missing == null ? null : missing.size(), lag, problem, note);
    }

    /** Why a target that nobody else has changed does not read as the snapshot that it records; null if it does. */
    public static @Nullable String whyNotEqual(FileStoreTable table, TargetState target) {
        long duplicates = target.position() == null ? 0 : target.position().duplicates();
        if (duplicates > 0) {
            return String.format(
                    Locale.ROOT,
                    "The source has duplicate keys: the target holds one row for each key, and lacks %,d %s. 'lakeferry verify' lists the keys.",
                    duplicates,
                    duplicates == 1 ? "row" : "rows");
        }
        return target.hidesRows(table)
                ? "The target's newest rows stay hidden until their compaction, which sync finishes."
                : null;
    }

    public @Nullable Long targetSnapshot() {
        return target.position() == null ? null : target.position().snapshotId();
    }

    /** Snapshot ids are strings, since many JSON readers round numbers of 19 digits. */
    public String toJson() {
        ObjectNode json = JsonUtil.mapper().createObjectNode();
        json.put("source_snapshot", Objects.toString(sourceSnapshot, null));
        json.put("target_snapshot", Objects.toString(targetSnapshot(), null));
        json.put("paimon_snapshot", target.latest() == null ? null : Long.valueOf(target.latestId()));
        json.put("up_to_date", current);
        json.put("snapshots_behind", snapshotsBehind);
        json.put("lag_millis", lag.toMillis());
        json.put("problem", problem);
        json.put("note", note);
        return json.toString();
    }
}
