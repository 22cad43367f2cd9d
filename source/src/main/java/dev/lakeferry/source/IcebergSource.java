package dev.lakeferry.source;

import dev.lakeferry.source.engine.OrderGuard;
import dev.lakeferry.source.internal.enumerator.DeferredRefusals;
import dev.lakeferry.source.internal.enumerator.EnumeratorSettings;
import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.EnumeratorStateSerializer;
import dev.lakeferry.source.internal.enumerator.WatermarkLimiter;
import dev.lakeferry.source.internal.enumerator.WaveEnumerator;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.ScanCursorSerializer;
import dev.lakeferry.source.internal.reader.IcebergReader;
import dev.lakeferry.source.internal.scan.ScanPlanner;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.internal.stock.StockImport;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitSerializer;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.time.Duration;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads an Iceberg table, and follows it.
 *
 * <pre>{@code
 * var orders = IcebergSource.forTable(IcebergTable.at("/lake/shop/orders")).changes(env).build();
 * env.fromSource(orders, WatermarkStrategy.noWatermarks(), "orders").uid("orders-source");
 * }</pre>
 *
 * <p>The split and state types in its signatures are internal.
 */
@PublicEvolving
public final class IcebergSource<T>
        implements Source<T, IcebergSplit, EnumeratorState<IcebergSplit, ScanCursor>>,
                ResultTypeQueryable<T>,
                LineageVertexProvider {
    private static final long serialVersionUID = 1L;

    private static final Logger LOG = LoggerFactory.getLogger(IcebergSource.class);

    private final SourceSpec spec;
    private final MapFunction<RowData, T> converter;
    private final TypeInformation<T> type;
    private final transient @Nullable StreamExecutionEnvironment changesEnv;
    private Duration checkpointWait = Duration.ofMinutes(10);

    IcebergSource(
            SourceSpec spec,
            MapFunction<RowData, T> converter,
            TypeInformation<T> type,
            @Nullable StreamExecutionEnvironment changesEnv) {
        this.spec = spec;
        this.converter = converter;
        this.type = type;
        this.changesEnv = changesEnv;
        checkOrder();
    }

    /** Unless told otherwise, the source reads the whole table and then follows its appends. */
    public static IcebergSourceBuilder forTable(IcebergTable table) {
        return new IcebergSourceBuilder(table);
    }

    /** The type of the rows that it reads, after {@code select} and before any converter. */
    public RowType rowType() {
        return spec.read().rowType();
    }

    @Override
    public Boundedness getBoundedness() {
        return spec.range().bounded() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public TypeInformation<T> getProducedType() {
        return type;
    }

    @Override
    public SourceReader<T, IcebergSplit> createReader(SourceReaderContext context) {
        return IcebergReader.of(context, spec, converter);
    }

    @Override
    public SplitEnumerator<IcebergSplit, EnumeratorState<IcebergSplit, ScanCursor>> createEnumerator(
            SplitEnumeratorContext<IcebergSplit> context) {
        return enumerator(context, EnumeratorState.fresh(ScanCursor.fresh(spec.tableUuid())));
    }

    @Override
    public SplitEnumerator<IcebergSplit, EnumeratorState<IcebergSplit, ScanCursor>> restoreEnumerator(
            SplitEnumeratorContext<IcebergSplit> context, EnumeratorState<IcebergSplit, ScanCursor> restored) {
        return DeferredRefusals.enumerator(restored, () -> {
            EnumeratorState<IcebergSplit, ScanCursor> state = StockImport.adopt(restored, spec);
            state.cursor().checkTable(spec.tableUuid(), spec.address().toString());
            LOG.info(
                    "Restored the read of {} {}, with {} splits that no reader holds.",
                    spec.address(),
                    state.cursor().describe(),
                    state.open().size() + state.held().size());
            return enumerator(context, state);
        });
    }

    private WaveEnumerator<IcebergSplit, ScanCursor> enumerator(
            SplitEnumeratorContext<IcebergSplit> context, EnumeratorState<IcebergSplit, ScanCursor> state) {
        return new WaveEnumerator<>(
                context,
                new ScanPlanner(spec, context.currentParallelism(), context.metricGroup()),
                new EnumeratorSettings(spec.interval(), spec.toleratedFailures(), checkpointWait),
                state,
                spec.limitsWatermarks(context.currentParallelism())
                        ? new WatermarkLimiter<>(
                                context.currentParallelism(), IcebergSplit::eventTime, System::nanoTime)
                        : null);
    }

    @Override
    public SimpleVersionedSerializer<IcebergSplit> getSplitSerializer() {
        return new SplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<EnumeratorState<IcebergSplit, ScanCursor>> getEnumeratorCheckpointSerializer() {
        return DeferredRefusals.serializer(
                new EnumeratorStateSerializer<>(new SplitSerializer(), new ScanCursorSerializer()),
                ScanCursor.fresh(spec.tableUuid()));
    }

    @Override
    public LineageVertex getLineageVertex() {
        return new TableLineage(spec.address().toString(), getBoundedness());
    }

    private void checkOrder() {
        if (changesEnv != null) {
            OrderGuard.check(changesEnv, spec.range());
            checkpointWait = OrderGuard.checkpointWait(changesEnv);
        }
    }

    /** Flink serializes the source as it builds the job, so this also sees settings made after {@code build()}. */
    private void writeObject(ObjectOutputStream out) throws IOException {
        checkOrder();
        out.defaultWriteObject();
    }
}
