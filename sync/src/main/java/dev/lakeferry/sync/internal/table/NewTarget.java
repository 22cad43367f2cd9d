package dev.lakeferry.sync.internal.table;

import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.FlinkTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.paimon.CoreOptions;

/** Chooses the shape of a target that does not exist yet. */
@Internal
public final class NewTarget {
    private static final long BUCKET_BYTES = 512L << 20;
    private static final int MOST_BUCKETS_FOR_SPEED = 16;
    /** Paimon puts partition values into paths as text, and other types do not all come back from that unchanged. */
    public static final Set<Type.TypeID> PARTITION_TYPES =
            Set.of(Type.TypeID.BOOLEAN, Type.TypeID.INTEGER, Type.TypeID.LONG, Type.TypeID.DATE, Type.TypeID.STRING);

    private NewTarget() {}

    static org.apache.paimon.schema.Schema schema(
            TableAccess target,
            Table source,
            SyncDefinition definition,
            List<Integer> key,
            Map<String, String> userOptions,
            int parallelism) {
        var columns = MirroredColumns.of(source, definition);
        List<Integer> partitions = partitions(source, columns.schema(), key);
        Map<String, String> options = new HashMap<>(userOptions);
        if (!key.isEmpty()) {
            options.computeIfAbsent(
                    CoreOptions.BUCKET.key(), k -> Long.toString(buckets(source, definition, partitions, parallelism)));
        }
        options.putAll(columns.toOptions());
        List<String> partitionNames =
                partitions.stream().map(columns.schema()::findColumnName).toList();
        TargetNames.check(target, source.schema(), columns, null, partitionNames, options);
        return new org.apache.paimon.schema.Schema(
                PaimonColumns.rowType(FlinkTypes.rowType(columns.stored(), columns.time()))
                        .getFields(),
                partitionNames,
                key.stream().map(columns.schema()::findColumnName).toList(),
                options,
                source.properties().get("comment"));
    }

    /** The identity partitions that are safe: with a key, only those that it decides, or a row could be in two. */
    private static List<Integer> partitions(Table source, Schema output, List<Integer> key) {
        List<Integer> ids = source.spec().fields().stream()
                .filter(field -> field.transform().isIdentity())
                .map(PartitionField::sourceId)
                .filter(id -> output.asStruct().field(id) != null)
                .filter(id -> PARTITION_TYPES.contains(output.findType(id).typeId()))
                .filter(id -> key.isEmpty() || key.contains(id))
                .toList();
        // Paimon needs a column that is left over, to hash and to store.
        return ids.size() == (key.isEmpty() ? output.columns().size() : key.size()) ? List.of() : ids;
    }

    /** Enough for the largest partition and, with no partitions, for every writer. */
    private static long buckets(Table source, SyncDefinition definition, List<Integer> partitions, int parallelism) {
        Snapshot head = new SnapshotHistory(source, definition.branch()).head();
        long largest = StepPlanner.largestPartitionBytes(source, head, partitions);
        long least = partitions.isEmpty() ? Math.min(Math.max(2, parallelism), MOST_BUCKETS_FOR_SPEED) : 1;
        return Math.max(least, (largest + BUCKET_BYTES - 1) / BUCKET_BYTES);
    }
}
