package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.ReadSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;

/**
 * The shape that a target gets if it does not exist yet. Choosing it writes nothing.
 *
 * @param leftBehind what the source has and the target will lack, each as a phrase such as "sort order (id)"
 */
@Internal
public record NewTarget(
        org.apache.paimon.schema.Schema schema, SyncDefinition definition, List<Integer> key, List<String> leftBehind) {
    private static final long BUCKET_BYTES = 512L << 20;
    private static final int MOST_BUCKETS_FOR_SPEED = 16;
    private static final int MOST_NAMES_SHOWN = 8;

    /** Paimon puts partition values into paths as text, and other types do not all come back from that unchanged. */
    public static final Set<Type.TypeID> PARTITION_TYPES =
            Set.of(Type.TypeID.BOOLEAN, Type.TypeID.INTEGER, Type.TypeID.LONG, Type.TypeID.DATE, Type.TypeID.STRING);

    /** Refuses a request that no target could serve. */
    public static NewTarget of(SyncRequest request, Table source, int parallelism) {
        String folder = request.source().name().replaceFirst("/metadata(/[^/]*)?$", "");
        if (!request.source().inCatalog() && (request.target() + "/").startsWith(folder + "/")) {
            throw new Refusal("Cannot create the target at %s: that is inside the source table. Choose another folder."
                    .formatted(request.target()));
        }
        SyncDefinition definition = request.typed().resolve(source.schema());
        List<Integer> key =
                request.layout().noKey() ? List.of() : new Columns(source.schema(), false).key(definition.key());
        Schema output = definition.output(source.schema());
        new ReadSpec(
                        source.schema(),
                        output,
                        definition.filter(source.schema()),
                        definition.time(),
                        ChangeMode.APPENDS,
                        key)
                .check();
        var partitions = PartitionBy.of(request.layout().partitionBy(), source, output, key);
        definition = definition.withDerived(partitions.derived());
        var columns = MirroredColumns.of(source, definition);
        Map<String, String> options = new HashMap<>(request.layout().options());
        // Paimon also takes partitions as an option, but not in both ways at once.
        String optioned = partitions.names().isEmpty() ? null : options.remove(CoreOptions.PARTITION.key());
        if (optioned != null
                && !List.of(optioned.strip().split("\\s*,\\s*", -1)).equals(partitions.names())) {
            throw new Refusal(
                    "Cannot create %s with --to-option partition=%s: it would have the partitions %s. Choose others with --partition-by alone."
                            .formatted(request.target(), optioned, partitions.names()));
        }
        List<String> keyNames =
                new ArrayList<>(key.stream().map(output::findColumnName).toList());
        if (!key.isEmpty()) {
            partitions.derived().stream()
                    .filter(column -> key.contains(column.sourceId()))
                    .forEach(column -> keyNames.add(column.name()));

            // Where a key can change its partition, only dynamic buckets have an index to follow it.
            if (!options.containsKey(CoreOptions.BUCKET.key()) && keyNames.containsAll(partitions.names())) {
                options.put(
                        CoreOptions.BUCKET.key(),
                        Long.toString(
                                buckets(source, definition, columns.sourceIdsOf(partitions.names()), parallelism)));
            }
        }
        options.putAll(columns.toOptions());
        options.putAll(TableComment.toOptions(source));
        TargetNames.check(request.target(), source.schema(), columns, null, partitions.names(), options);
        var schema = new org.apache.paimon.schema.Schema(
                PaimonColumns.rowType(FlinkTypes.rowType(columns.stored(), columns.time()))
                        .getFields(),
                partitions.names(),
                keyNames,
                options,
                TableComment.of(source));
        ExactOptions.check(request.target(), schema);
        return new NewTarget(schema, definition, key, leftBehind(source, definition, columns, partitions));
    }

    /** The shape of a target that exists, and that a run has found fit. */
    public static NewTarget existing(SyncContext sync, Table source, TableSchema schema) {
        SyncDefinition definition = sync.definition();
        var partitions = new PartitionBy(schema.partitionKeys(), definition.derived());
        return new NewTarget(
                schema.toSchema(),
                definition,
                sync.key(),
                leftBehind(source, definition, MirroredColumns.of(source, definition), partitions));
    }

    /** The same layout, with these columns. */
    public org.apache.paimon.schema.Schema withColumns(MirroredColumns columns) {
        Map<String, String> options = new HashMap<>(schema.options());
        options.putAll(columns.toOptions());
        return new org.apache.paimon.schema.Schema(
                PaimonColumns.rowType(FlinkTypes.rowType(columns.stored(), columns.time()))
                        .getFields(),
                schema.partitionKeys(),
                schema.primaryKeys(),
                options,
                schema.comment());
    }

    /** As {@code --partition-by} takes them. */
    public List<String> partitions() {
        return MirroredColumns.describePartitions(schema.partitionKeys(), schema.options());
    }

    /** Such as "key (id), partitions (dt=day(ts)), 4 buckets". */
    public String describe() {
        return describe(schema);
    }

    /** The same for any target that a sync has made. */
    public static String describe(org.apache.paimon.schema.Schema schema) {
        int buckets = CoreOptions.fromMap(schema.options()).bucket();
        List<String> partitions = MirroredColumns.describePartitions(schema.partitionKeys(), schema.options());
        return "%s, %s, %s"
                .formatted(
                        schema.primaryKeys().isEmpty()
                                ? "no key"
                                : "key (%s)".formatted(String.join(", ", schema.primaryKeys())),
                        partitions.isEmpty()
                                ? "no partitions"
                                : "partitions (%s)".formatted(String.join(", ", partitions)),
                        buckets > 0
                                ? buckets + (buckets == 1 ? " bucket" : " buckets")
                                : schema.primaryKeys().isEmpty() ? "no buckets" : "dynamic buckets");
    }

    private static List<String> leftBehind(
            Table source, SyncDefinition definition, MirroredColumns columns, PartitionBy partitions) {
        Schema names = source.schema();
        List<String> left = new ArrayList<>();
        add(
                left,
                "partitioning",
                source.spec().fields().stream()
                        .filter(field -> !field.transform().isVoid())
                        .filter(field -> field.transform().isIdentity()
                                ? !columns.idsOf(partitions.names()).contains(field.sourceId())
                                : partitions.derived().stream()
                                        .noneMatch(column -> column.sourceId() == field.sourceId()
                                                && column.unit()
                                                        == DerivedColumn.Unit.of(field.transform()
                                                                .toString())))
                        .map(field -> term(field.transform(), names.findColumnName(field.sourceId()))));
        add(
                left,
                "sort order",
                source.sortOrder().fields().stream()
                        .map(field -> term(field.transform(), names.findColumnName(field.sourceId()))));
        add(
                left,
                "properties",
                source.properties().keySet().stream()
                        .filter(name -> !name.equals(TableComment.PROPERTY))
                        .sorted());
        add(
                left,
                "tags and branches",
                source.refs().keySet().stream()
                        .filter(name -> !name.equals(definition.branch()))
                        .sorted());
        return List.copyOf(left);
    }

    private static String term(Transform<?, ?> transform, String column) {
        return transform.isIdentity() ? column : "%s(%s)".formatted(transform, column);
    }

    private static void add(List<String> left, String kind, Stream<String> names) {
        List<String> all = names.toList();
        if (!all.isEmpty()) {
            int shown = Math.min(all.size(), MOST_NAMES_SHOWN);
            left.add("%s (%s%s)"
                    .formatted(
                            kind,
                            String.join(", ", all.subList(0, shown)),
                            shown == all.size() ? "" : " and %s more".formatted(all.size() - shown)));
        }
    }

    /** Enough for the largest partition and, with no partitions, for every writer. */
    private static long buckets(Table source, SyncDefinition definition, List<Integer> partitions, int parallelism) {
        Snapshot head = new SnapshotHistory(source, definition.branch()).head();
        long largest = StepPlanner.largestPartitionBytes(source, head, partitions);
        long least = partitions.isEmpty() ? Math.min(Math.max(2, parallelism), MOST_BUCKETS_FOR_SPEED) : 1;
        return Math.max(least, (largest + BUCKET_BYTES - 1) / BUCKET_BYTES);
    }
}
