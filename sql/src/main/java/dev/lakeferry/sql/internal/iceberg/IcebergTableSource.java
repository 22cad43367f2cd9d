package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergSourceBuilder;
import dev.lakeferry.source.IcebergSourceOptions;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.internal.format.ParquetCopy.Result;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sql.internal.iceberg.ReadOptions.Mode;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** Collects what Flink's planner pushes down, and builds an {@link IcebergSource} from it. */
final class IcebergTableSource
        implements ScanTableSource,
                SupportsProjectionPushDown,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsWatermarkPushDown,
                SupportsSourceWatermark,
                SupportsStatisticReport {
    // Flink's own limit for what it infers.
    private static final int MOST_READERS = 128;

    /** What is known before planning. The declared columns are checked against {@code schema}. */
    record Read(
            TableLocation location,
            ResolvedSchema declared,
            Schema schema,
            TimeMapping time,
            ReadOptions options,
            SnapshotSize size,
            ReadableConfig job,
            SessionJars jars) {}

    private final Read read;

    private RowType produced;
    /** For each produced field, the names that lead to it in the table. */
    private List<List<String>> paths;

    private Expression filter = Expressions.alwaysTrue();
    private long limit = Long.MAX_VALUE;
    private @Nullable WatermarkStrategy<RowData> watermarks;
    private boolean sourceWatermarks;

    IcebergTableSource(Read read) {
        this.read = read;
        this.produced = DeclaredColumns.physical(read.declared());
        this.paths = produced.getFieldNames().stream()
                .map(name -> List.of(IcebergColumns.nameOf(name, read.schema())))
                .toList();
    }

    @Override
    public IcebergTableSource copy() {
        var copy = new IcebergTableSource(read);
        copy.produced = produced;
        copy.paths = paths;
        copy.filter = filter;
        copy.limit = limit;
        copy.watermarks = watermarks;
        copy.sourceWatermarks = sourceWatermarks;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Iceberg table " + read.location();
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return switch (read.options().mode()) {
            case APPEND -> ChangelogMode.insertOnly();
            case UPSERT -> ChangelogMode.upsert();
            case RETRACT ->
                ChangelogMode.newBuilder()
                        .addContainedKind(RowKind.INSERT)
                        .addContainedKind(RowKind.DELETE)
                        .build();
        };
    }

    @Override
    public boolean supportsNestedProjection() {
        return true;
    }

    /** The positions are always those of the declared table, also when Flink merges two scans and projects again. */
    @Override
    public void applyProjection(int[][] fields, DataType producedType) {
        RowType declared = DeclaredColumns.physical(read.declared());
        produced = (RowType) producedType.getLogicalType();
        paths = Stream.of(fields)
                .map(positions -> {
                    List<String> path = new ArrayList<>();
                    LogicalType type = declared;
                    for (int position : positions) {
                        path.add(((RowType) type).getFieldNames().get(position));
                        type = type.getChildren().get(position);
                    }
                    path.set(0, IcebergColumns.nameOf(path.get(0), read.schema()));
                    return List.copyOf(path);
                })
                .toList();
    }

    /** Flink still applies every filter, so ours only has to keep at least the rows that Flink's does. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        var converter = new FilterConverter(read.schema(), produced.getFieldNames(), paths);
        List<ResolvedExpression> accepted = new ArrayList<>();
        for (ResolvedExpression condition : filters) {
            Expression converted = converter.convert(condition);
            // The option counts rows after the source's filter, so a filter would change which rows it leaves.
            if (converted.op() != Expression.Operation.TRUE
                    && read.options().values().get(IcebergSourceOptions.LIMIT) <= 0) {
                accepted.add(condition);
                filter = Expressions.and(filter, converted);
            }
        }
        return Result.of(accepted, filters);
    }

    @Override
    public void applyLimit(long rows) {
        limit = Math.min(limit, rows);
    }

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
        watermarks = strategy;
    }

    @Override
    public void applySourceWatermark() {
        sourceWatermarks = true;
    }

    @Override
    public TableStats reportStatistics() {
        return read.size().rows() < 0
                ? TableStats.UNKNOWN
                : new TableStats(read.size().rows());
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext scan) {
        return new DataStreamScanProvider() {
            @Override
            public DataStream<RowData> produceDataStream(ProviderContext context, StreamExecutionEnvironment env) {
                DataStreamSource<RowData> rows =
                        env.fromSource(read.jars().call(() -> source(env)), strategy(), asSummaryString());
                context.generateUid("iceberg-source").ifPresent(rows::uid);
                parallelism(env.getParallelism()).ifPresent(rows::setParallelism);
                return rows;
            }

            @Override
            public boolean isBounded() {
                return read.options().bounded();
            }
        };
    }

    private IcebergSource<RowData> source(StreamExecutionEnvironment env) {
        TableLocation location = read.location();
        ReadOptions options = read.options();
        IcebergSourceBuilder builder = options.builder(
                        location.inCatalog()
                                ? IcebergTable.inCatalog(location.settings(), location.name())
                                : IcebergTable.at(location.name(), location.settings()))
                .filter(filter);
        if (read.time() == TimeMapping.MICROS) {
            builder.timeAsMicros();
        }
        if (options.mode() != Mode.APPEND && !env.getCheckpointConfig().isCheckpointingEnabled()) {
            throw new ValidationException(
                    "Cannot read the changes of %s with no checkpoints, which keep them in order. Run SET 'execution.checkpointing.interval' = '10s', or read it once with SET 'execution.runtime-mode' = 'batch'."
                            .formatted(location));
        }
        List<String> columns = new ArrayList<>();
        paths.forEach(path -> columns.add(String.join(".", path)));
        switch (options.mode()) {
            case UPSERT -> {
                List<String> key = DeclaredColumns.key(read.declared()).stream()
                        .map(name -> IcebergColumns.nameOf(name, read.schema()))
                        .toList();
                columns.addAll(key);
                builder.changes(env).key(key.toArray(String[]::new));
            }
            case RETRACT -> builder.retractions(env);
            case APPEND -> {
                if (limit != Long.MAX_VALUE && options.values().get(IcebergSourceOptions.LIMIT) <= 0) {
                    builder.option(IcebergSourceOptions.LIMIT, limit);
                }
            }
        }
        if (columns.isEmpty()) {
            columns.add(IcebergColumns.nameOf(
                    DeclaredColumns.physical(read.declared()).getFieldNames().get(0), read.schema()));
        }
        var shaper = new RowShaper(produced, paths, options.mode() == Mode.UPSERT, location.toString());
        IcebergSource<RowData> source =
                builder.select(columns.toArray(String[]::new)).build(shaper, InternalTypeInfo.of(produced));
        shaper.bind(source.rowType());
        return source;
    }

    private WatermarkStrategy<RowData> strategy() {
        ReadableConfig options = read.options().values();
        boolean hasColumn =
                options.getOptional(IcebergSourceOptions.WATERMARK_COLUMN).isPresent();
        if (sourceWatermarks ? !hasColumn : (hasColumn && watermarks != null)) {
            throw new ValidationException(
                    "Cannot make the watermarks of %s: SOURCE_WATERMARK() and the option 'watermark-column' go together. Give both, or neither."
                            .formatted(read.location()));
        }
        if (watermarks != null) {
            return watermarks;
        }
        // Flink applies its watermark options only to a strategy of its own making.
        WatermarkStrategy<RowData> strategy = WatermarkStrategy.noWatermarks();
        if (!sourceWatermarks) {
            return strategy;
        }
        Duration idle = options.getOptional(FactoryUtil.SOURCE_IDLE_TIMEOUT)
                .orElse(read.job().get(ExecutionConfigOptions.TABLE_EXEC_SOURCE_IDLE_TIMEOUT));
        if (!idle.isZero() && !idle.isNegative()) {
            strategy = strategy.withIdleness(idle);
        }
        Optional<String> group = options.getOptional(FactoryUtil.WATERMARK_ALIGNMENT_GROUP);
        return group.isEmpty()
                ? strategy
                : strategy.withWatermarkAlignment(
                        group.get(),
                        options.getOptional(FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT)
                                .orElseThrow(
                                        () -> new ValidationException(
                                                "Cannot align watermarks with no 'scan.watermark.alignment.max-drift'. Give one.")),
                        options.get(FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL));
    }

    /** Empty leaves it to the job, which keeps the source chained to a sink that does the same. */
    private Optional<Integer> parallelism(int ofJob) {
        ReadableConfig options = read.options().values();
        return options.getOptional(ReadOptions.PARALLELISM).or(() -> {
            int most = options.getOptional(ReadOptions.MAX_INFERRED).orElse(ofJob > 0 ? ofJob : MOST_READERS);
            int readers = (int) Math.min(read.size().splits(options), most);
            return read.options().batch() && readers != ofJob ? Optional.of(readers) : Optional.empty();
        });
    }
}
