package dev.lakeferry.app.mirror;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakeferry.source.internal.plan.History;
import dev.lakeferry.source.internal.table.TableLoader;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * How far a target is behind its source.
 *
 * @param snapshotsBehind null if history does not link the two, as after a rollback or an expiry
 * @param lag the age of the oldest commit that the target lacks
 * @param problem why a plain sync cannot go on
 */
public record Status(
        @Nullable Long sourceSnapshot,
        Position.Found target,
        boolean current,
        @Nullable Integer snapshotsBehind,
        Duration lag,
        @Nullable String problem) {

    /** {@code branch} counts only for a target that has no position yet. */
    public static Status of(FileStoreTable target, TableLoader loader, String branch) {
        // In this order, or a running sync could record a snapshot that the source as loaded lacks.
        Position.Found found = Position.find(target);
        Table source = loader.load();
        Position position = found.position();
        var history = new History(
                source, position == null ? branch : position.definition().branch());
        Snapshot head = history.head();
        Long headId = head == null ? null : head.snapshotId();
        Long at = position == null ? null : position.snapshotId();
        String problem = null;
        if (position != null && !position.tableUuid().equals(TableLoader.uuid(source))) {
            problem = "the target mirrors another table, or the source was made again";
        } else if (at != null && source.snapshot(at) == null) {
            problem = "the target's snapshot has expired in the source";
        } else if (found.foreign() != null) {
            problem = "another writer changed the target in Paimon snapshot "
                    + found.foreign().id();
        }
        boolean sameColumns = false;
        if (position != null && problem == null) {
            TableSchema schema = target.schemaManager().schema(position.schemaId());
            MirroredColumns columns = requireNonNull(MirroredColumns.of(schema));
            sameColumns = columns.match(source, position.definition());
            if (position.definition().keyMoved(columns.idsOf(schema.primaryKeys()), source.schema())) {
                problem = "the source's identifier fields have changed";
            }
        }
        List<Snapshot> missing = history.between(at, head);
        boolean current = sameColumns && problem == null && Objects.equals(at, headId);
        List<HistoryEntry> log = source.history();
        long since = missing != null && !missing.isEmpty()
                ? missing.get(0).timestampMillis()
                : Objects.equals(at, headId) || log.isEmpty()
                        ? Long.MAX_VALUE
                        : log.get(log.size() - 1).timestampMillis();
        Duration lag = Duration.ofMillis(Math.max(0, System.currentTimeMillis() - since));
        return new Status(headId, found, current, missing == null ? null : missing.size(), lag, problem);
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
        return json.toString();
    }
}
