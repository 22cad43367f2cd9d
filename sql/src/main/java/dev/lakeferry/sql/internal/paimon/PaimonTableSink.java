package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sql.internal.table.StockOnly;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.paimon.CoreOptions;

/** Tells Flink's planner which changes a Paimon table takes, and builds a {@link PaimonSink} for an INSERT. */
final class PaimonTableSink implements DynamicTableSink, SupportsOverwrite, SupportsPartitioning, SupportsTruncate {
    private final Target target;
    private final ReadableConfig job;

    private boolean overwrite;
    private Map<String, String> partition = Map.of();

    PaimonTableSink(Target target, ReadableConfig job) {
        this.target = target;
        this.job = job;
    }

    @Override
    public PaimonTableSink copy() {
        var copy = new PaimonTableSink(target, job);
        copy.overwrite = overwrite;
        copy.partition = partition;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Paimon table " + target.location();
    }

    @Override
    public void applyOverwrite(boolean wanted) {
        overwrite = wanted;
    }

    @Override
    public void applyStaticPartition(Map<String, String> values) {
        partition = Map.copyOf(values);
    }

    @Override
    public void executeTruncation() {
        throw StockOnly.PAIMON.refuse("truncate " + target.location());
    }

    /**
     * The mode is built by hand, as {@code upsert()} would let Flink 2 send deletes that hold only a key through the
     * query's expressions.
     */
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode offered) {
        if (!target.keyed()
                && !offered.containsOnly(RowKind.INSERT)
                && !target.options().ignoreDelete()) {
            throw new ValidationException(
                    "Cannot write updates and deletes to %s, which has no primary key. Give it one. Or, if the query reads an Iceberg table that only grows, add /*+ OPTIONS('changelog-mode' = 'append') */ to that table."
                            .formatted(target.location()));
        }
        ChangelogMode.Builder taken = ChangelogMode.newBuilder();
        offered.getContainedKinds().stream()
                .filter(kind -> kind != RowKind.UPDATE_BEFORE)
                .forEach(taken::addContainedKind);
        if (offered.contains(RowKind.UPDATE_AFTER) && needsEveryChange()) {
            taken.addContainedKind(RowKind.UPDATE_BEFORE);
        }
        return taken.build();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context unused) {
        return new DataStreamSinkProvider() {
            @Override
            public DataStreamSink<?> consumeDataStream(ProviderContext context, DataStream<RowData> rows) {
                if (target.movesRowsBlindly() && materialized(rows.getTransformation())) {
                    throw new ValidationException(
                            "Cannot write %s from this query: its primary key lacks a partition column, and Flink would not say which partition an updated row leaves. Use a table with 'bucket' = '-1', which keeps an index of that."
                                    .formatted(target.location()));
                }
                if ((needsEveryChange() || merges()) && materialized(rows.getTransformation())) {
                    throw new ValidationException(
                            "Cannot write %s behind Flink's upsert materializer: the table merges or logs each change, and that operator rewrites them. Run SET 'table.exec.sink.upsert-materialize' = 'NONE'."
                                    .formatted(target.location()));
                }
                if (!rows.getExecutionEnvironment().getCheckpointConfig().isCheckpointingEnabled()
                        && neverEnds(rows.getTransformation())) {
                    throw new ValidationException(
                            "Cannot write %s with checkpoints off: the query never ends, so nothing would be committed. Run SET 'execution.checkpointing.interval' = '10s'."
                                    .formatted(target.location()));
                }
                // One index of keys covers all partitions.
                String uid = JobSinks.add(
                        rows.getExecutionEnvironment(),
                        job,
                        target.location(),
                        target.indexesKeys() ? Map.of() : partition,
                        overwrite || target.keyed());
                return rows.sinkTo(build())
                        .name(asSummaryString())
                        .uid(context.generateUid("paimon-sink").orElse(uid));
            }
        };
    }

    private PaimonSink<RowData> build() {
        PaimonSink.Builder<RowData> builder = target.builder();
        if (!overwrite) {
            return builder.build();
        }
        if (target.indexesKeys() && (!partition.isEmpty() || target.options().dynamicPartitionOverwrite())) {
            throw new ValidationException(
                    "Cannot overwrite only some partitions of %s: its primary key lacks a partition column, so a key could stay in another partition too. To replace the whole table, name no partition and add /*+ OPTIONS('dynamic-partition-overwrite' = 'false') */ to it."
                            .formatted(target.location()));
        }
        boolean allNamed = partition.size() == target.partitionKeys().size();
        if (!allNamed && target.options().dynamicPartitionOverwrite()) {
            return builder.overwriteWrittenPartitions().build();
        }
        return (partition.isEmpty() ? builder.overwriteTable() : builder.overwritePartitions(partition)).build();
    }

    /** Whether the table uses the old row of an update: to take it out of a partition or an aggregate, or to pass it to readers. */
    private boolean needsEveryChange() {
        CoreOptions options = target.options();
        return target.movesRowsBlindly()
                || options.changelogProducer() == CoreOptions.ChangelogProducer.INPUT
                || options.mergeEngine() == CoreOptions.MergeEngine.AGGREGATE
                || (options.mergeEngine() == CoreOptions.MergeEngine.PARTIAL_UPDATE && options.definedAggFunc());
    }

    /** Whether a key's row depends on more than its last change, so that the materializer's deletes and older rows do harm. */
    private boolean merges() {
        CoreOptions options = target.options();
        return options.mergeEngine() != CoreOptions.MergeEngine.DEDUPLICATE
                || !options.sequenceField().isEmpty();
    }

    private static boolean neverEnds(Transformation<?> last) {
        return last.getTransitivePredecessors().stream()
                .anyMatch(operator -> operator instanceof WithBoundedness source
                        && source.getBoundedness() == Boundedness.CONTINUOUS_UNBOUNDED);
    }

    /** The planner tells a sink nothing of the materializer. At most an operator that sets timestamps follows it. */
    private static boolean materialized(Transformation<?> last) {
        return Stream.concat(Stream.of(last), last.getInputs().stream())
                .anyMatch(operator -> operator.getName().startsWith("SinkMaterializer"));
    }
}
