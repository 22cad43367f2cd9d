package dev.lakeferry.sink;

import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sink.internal.flink.PaimonCommitter;
import dev.lakeferry.sink.internal.flink.PaimonWriter;
import dev.lakeferry.sink.internal.flink.SinkPlan;
import dev.lakeferry.sink.internal.flink.SinkSettings;
import dev.lakeferry.sink.internal.flink.SinkTopology;
import dev.lakeferry.sink.internal.row.RowConverter;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.CommittableSerializer;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDatasetFacet;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.util.TimeUtils;
import org.apache.flink.util.function.SerializableFunction;
import org.jspecify.annotations.Nullable;

/**
 * Writes a stream to a Paimon table, exactly once, with one commit for each checkpoint and one at the end of input.
 *
 * <pre>{@code
 * orders.sinkTo(PaimonSink.forTable(PaimonTable.at("/warehouse/shop.db/orders")).build()).uid("orders-sink");
 * }</pre>
 *
 * <p>The table is opened, and checked against the stream, when the job is built. Only the static methods
 * and the {@link Builder} are for users; Flink calls the rest.
 *
 * @param <T> what the stream holds
 */
@PublicEvolving
public final class PaimonSink<T>
        implements Sink<T>,
                SupportsPreWriteTopology<T>,
                SupportsPreCommitTopology<WriteResult, Committable>,
                SupportsCommitter<Committable>,
                LineageVertexProvider {
    private static final long serialVersionUID = 1L;

    private final SinkSettings settings;
    private final SerializableFunction<T, RowData> converter;

    /** Made in Flink's first call, before the sink is serialized. */
    private @Nullable SinkPlan plan;

    private PaimonSink(SinkSettings settings, SerializableFunction<T, RowData> converter) {
        this.settings = settings;
        this.converter = converter;
    }

    /** For a stream of rows whose type information names their columns, as {@code InternalTypeInfo} does. */
    public static Builder<RowData> forTable(PaimonTable table) {
        return new Builder<>(table, null, row -> row);
    }

    /**
     * For a stream of {@link Row}s, whose row kinds it keeps. Their fields are those of {@code rowType}, in its order, as
     * the classes that Flink's Table API gives by default.
     */
    public static Builder<Row> forRows(PaimonTable table, RowType rowType) {
        return forTable(table, rowType, new RowConverter(Objects.requireNonNull(rowType, "rowType")));
    }

    /**
     * For a stream of any type. The converter gives rows of {@code rowType}, and may reuse them. It must set the row kind:
     * {@code GenericRowData.of} makes an insert, also of a record that means a delete.
     */
    public static <T> Builder<T> forTable(
            PaimonTable table, RowType rowType, SerializableFunction<T, RowData> converter) {
        return new Builder<>(table, Objects.requireNonNull(rowType, "rowType"), converter);
    }

    /** Collects a sink's settings. */
    @PublicEvolving
    public static final class Builder<T> {
        private final PaimonTable table;
        private final @Nullable RowType rowType;
        private final SerializableFunction<T, RowData> converter;
        private final Map<String, String> options = new HashMap<>();
        private final Map<String, String> jobOptions = new HashMap<>();
        private SinkSettings.@Nullable Keys create;
        private SinkSettings.@Nullable Overwrite overwrite;

        private Builder(PaimonTable table, @Nullable RowType rowType, SerializableFunction<T, RowData> converter) {
            this.table = Objects.requireNonNull(table, "table");
            this.rowType = rowType;
            this.converter = Objects.requireNonNull(converter, "converter");
        }

        /**
         * Sets a Paimon table option, such as {@code bucket}, for this job and for a table that the sink creates. An
         * existing table is not altered. An empty value makes the job disregard the table's own.
         */
        public Builder<T> option(String key, String value) {
            TableSupport.checkKnown(List.of(key.strip()));
            options.put(key.strip(), value.strip());
            return this;
        }

        /** As {@link #option(String, String)}, for one of the {@link PaimonSinkOptions}. */
        public <V> Builder<T> option(ConfigOption<V> option, V value) {
            return option(option.key(), text(value));
        }

        /**
         * Sets a Paimon table option for this job alone, such as {@code write-only}. It is never stored in the table,
         * and for this job it wins over {@link #option}.
         */
        public Builder<T> jobOption(String key, String value) {
            TableSupport.checkKnown(List.of(key.strip()));
            jobOptions.put(key.strip(), value.strip());
            return this;
        }

        /** As {@link #jobOption(String, String)}, for one of the {@link PaimonSinkOptions}. */
        public <V> Builder<T> jobOption(ConfigOption<V> option, V value) {
            return jobOption(option.key(), text(value));
        }

        /**
         * Creates a missing table with the stream's columns. Either list may be empty. The table is made when Flink
         * builds the job's graph, which printing the plan does too.
         */
        public Builder<T> createIfMissing(List<String> primaryKey, List<String> partitionColumns) {
            create = new SinkSettings.Keys(List.copyOf(primaryKey), List.copyOf(partitionColumns));
            return this;
        }

        /** Replaces all the table's rows, in one commit. For batch jobs. */
        public Builder<T> overwriteTable() {
            return overwrite(Map.of(), false);
        }

        /** Replaces the partitions that have these values, in one commit. A row outside them fails the batch job. */
        public Builder<T> overwritePartitions(Map<String, String> values) {
            if (values.isEmpty()) {
                throw new IllegalArgumentException(
                        "Cannot overwrite partitions of %s with no values. Give some, or call overwriteTable()."
                                .formatted(table));
            }
            return overwrite(values, false);
        }

        /** Replaces the partitions that get rows, in one commit, or all of a table that has none. For batch jobs. */
        public Builder<T> overwriteWrittenPartitions() {
            return overwrite(Map.of(), true);
        }

        public PaimonSink<T> build() {
            String seed = UUID.randomUUID().toString();
            return new PaimonSink<>(
                    new SinkSettings(
                            table.engineAccess(),
                            rowType,
                            Map.copyOf(options),
                            Map.copyOf(jobOptions),
                            create,
                            overwrite,
                            seed),
                    converter);
        }

        private static String text(Object value) {
            return value instanceof Duration duration ? TimeUtils.formatWithHighestUnit(duration) : value.toString();
        }

        private Builder<T> overwrite(Map<String, String> partition, boolean dynamic) {
            if (overwrite != null) {
                throw new IllegalArgumentException(
                        "Cannot overwrite %s in two ways. Call only one overwrite method.".formatted(table));
            }
            overwrite = new SinkSettings.Overwrite(Map.copyOf(partition), dynamic);
            return this;
        }
    }

    @Internal
    @Override
    public DataStream<T> addPreWriteTopology(DataStream<T> input) {
        if (converter instanceof RowConverter rows) {
            rows.check(input.getType());
        }
        plan = SinkTopology.plan(settings, input);
        return SinkTopology.beforeWriter(this, plan, input, converter);
    }

    @Internal
    @Override
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        return new PaimonWriter<>(plan(), context);
    }

    @Internal
    @Override
    public SimpleVersionedSerializer<WriteResult> getWriteResultSerializer() {
        return new WriteResult.Serializer();
    }

    @Internal
    @Override
    public DataStream<CommittableMessage<Committable>> addPreCommitTopology(
            DataStream<CommittableMessage<WriteResult>> written) {
        return SinkTopology.beforeCommitter(plan(), written);
    }

    @Internal
    @Override
    public SimpleVersionedSerializer<Committable> getCommittableSerializer() {
        return new CommittableSerializer();
    }

    @Internal
    @Override
    public Committer<Committable> createCommitter(CommitterInitContext context) {
        return new PaimonCommitter(plan(), context);
    }

    @Internal
    @Override
    public LineageVertex getLineageVertex() {
        List<LineageDataset> datasets = List.of(new Dataset(settings.table().toString(), "paimon", Map.of()));
        return () -> datasets;
    }

    private SinkPlan plan() {
        return Objects.requireNonNull(plan, "Pass the sink to DataStream.sinkTo itself, with no wrapper.");
    }

    private record Dataset(String name, String namespace, Map<String, LineageDatasetFacet> facets)
            implements LineageDataset {}
}
