package dev.lakeferry.peer;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.source.FlinkInputSplit;
import org.apache.iceberg.flink.source.FlinkSource;
import org.apache.iceberg.flink.source.IcebergSource;
import org.apache.iceberg.flink.source.StreamingStartingStrategy;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.flink.sink.FlinkSinkBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.Table;
import org.apache.paimon.types.DataTypes;

/**
 * A job on the stock connectors, with rows of an id and a region. It writes {@code default.db/t} in its folder.
 * Its traits:
 *
 * <ul>
 *   <li>source: {@code legacy}, perhaps {@code queued}; {@code flip27}, perhaps {@code bounded} or {@code filtered};
 *       or else a sequence of numbers
 *   <li>sink: {@code append}, {@code keyed}, perhaps with deletion {@code vectors}, {@code dynamic}, or none
 *   <li>its table: {@code partitioned} by region, which a key lacks; {@code postponed} buckets; row ids {@code tracked};
 *       rows and files {@code merged} before the commit; {@code chores} after it
 *   <li>the user's operators: {@code heap}, {@code rocksdb}, or none
 *   <li>{@code uids} on all of the user's operators; {@code compressed} state; all of it {@code twice}
 * </ul>
 */
final class StockJob {
    private static final long A_FEW_FILES = 36L << 20;

    private final String source;
    private final Path folder;
    private final Set<String> traits;
    private final StreamExecutionEnvironment env;
    private Table target;

    StockJob(String source, Path folder, Set<String> traits) {
        this.source = source;
        this.folder = folder;
        this.traits = traits;
        Configuration config = PeerFlink.configuration();
        config.setString("parallelism.default", "2");
        config.setString("execution.checkpointing.interval", "1000 d");
        config.setString(
                "execution.checkpointing.dir",
                folder.resolve("checkpoints").toUri().toString());
        config.setString("execution.checkpointing.data-inline-threshold", "1 kb");
        config.setString("execution.checkpointing.snapshot-compression", "" + traits.contains("compressed"));
        config.setString("state.backend.type", traits.contains("rocksdb") ? "rocksdb" : "hashmap");
        env = new StreamExecutionEnvironment(config);
    }

    boolean hasSink() {
        return traits.contains("append") || traits.contains("keyed") || traits.contains("dynamic");
    }

    long committedCheckpoint() {
        return target.latestSnapshot()
                .map(snapshot -> snapshot.commitIdentifier())
                .orElse(0L);
    }

    JobGraph graph() throws Exception {
        addPipeline("t");
        if (traits.contains("twice")) {
            addPipeline("u");
        }
        return env.getStreamGraph().getJobGraph();
    }

    private void addPipeline(String targetName) throws Exception {
        DataStream<RowData> rows = uid(source().filter(new Throttle<>()), "throttle");
        if (traits.contains("heap") || traits.contains("rocksdb")) {
            rows = uid(rows.filter(new UserOperators.Seen()).name("seen"), "seen")
                    .keyBy(row -> row.getLong(0) % UserOperators.KEYS, Types.LONG);
            rows = uid(rows.filter(new UserOperators.Count()).name("count"), "count");
        }
        if (hasSink()) {
            target = createTarget(targetName);
            new FlinkSinkBuilder(target).forRowData(rows).build();
        } else {
            rows.sinkTo(new DiscardingSink<>());
        }
    }

    private DataStream<RowData> source() {
        TableLoader table = TableLoader.fromHadoopTable(source);
        if (traits.contains("legacy")) {
            return legacySource(table);
        }
        if (traits.contains("flip27")) {
            List<Expression> filters =
                    traits.contains("filtered") ? List.of(Expressions.notIn("id", 2L, 3L, 5L, 8L, 13L)) : List.of();
            IcebergSource<RowData> orders = IcebergSource.forRowData()
                    .tableLoader(table)
                    .streaming(!traits.contains("bounded"))
                    .streamingStartingStrategy(StreamingStartingStrategy.TABLE_SCAN_THEN_INCREMENTAL)
                    .monitorInterval(Duration.ofMillis(100))
                    .splitSize(A_FEW_FILES)
                    .filters(filters)
                    .build();
            return uid(env.fromSource(orders, WatermarkStrategy.noWatermarks(), "orders", rowType()), "source");
        }
        return uid(env.fromSequence(0, 5_999), "source")
                .map(id -> GenericRowData.of(id, StringData.fromString("r0")), rowType());
    }

    private DataStream<RowData> legacySource(TableLoader table) {
        DataStream<RowData> rows = FlinkSource.forRowData()
                .env(env)
                .tableLoader(table)
                .streaming(true)
                .setAll(Map.of("monitor-interval", "100 ms"))
                .splitSize(A_FEW_FILES)
                .build();
        if (!traits.contains("queued")) {
            return rows;
        }
        @SuppressWarnings("unchecked")
        var reader = (OneInputTransformation<FlinkInputSplit, RowData>) rows.getTransformation();
        env.getTransformations().remove(reader);
        @SuppressWarnings("unchecked")
        var splits = new DataStream<>(
                env, (Transformation<FlinkInputSplit>) reader.getInputs().get(0));
        return splits.transform("dam", splits.getType(), new SplitDam<>())
                .transform(reader.getName(), rows.getType(), chained(reader));
    }

    private static OneInputStreamOperatorFactory<FlinkInputSplit, RowData> chained(
            OneInputTransformation<FlinkInputSplit, RowData> reader) {
        reader.getOperatorFactory().setChainingStrategy(ChainingStrategy.ALWAYS);
        return (OneInputStreamOperatorFactory<FlinkInputSplit, RowData>) reader.getOperatorFactory();
    }

    private static InternalTypeInfo<RowData> rowType() {
        return InternalTypeInfo.ofFields(new BigIntType(), new VarCharType(VarCharType.MAX_LENGTH));
    }

    private <T> SingleOutputStreamOperator<T> uid(DataStream<T> stream, String uid) {
        var operator = (SingleOutputStreamOperator<T>) stream;
        return traits.contains("uids") ? operator.uid(uid) : operator;
    }

    private Table createTarget(String targetName) throws Exception {
        Schema.Builder schema =
                Schema.newBuilder().column("id", DataTypes.BIGINT().notNull()).column("region", DataTypes.STRING());
        if (!traits.contains("append")) {
            schema.primaryKey("id").option("bucket", traits.contains("keyed") ? "2" : "-1");
        }
        if (traits.contains("partitioned")) {
            schema.partitionKeys("region");
        }
        if (traits.contains("postponed")) {
            schema.option("bucket", "-2");
        }
        if (traits.contains("tracked")) {
            schema.option("row-tracking.enabled", "true");
        }
        if (traits.contains("merged")) {
            schema.option("precommit-compact", "true");
            if (!traits.contains("append")) {
                schema.option("changelog-producer", "input").option("local-merge-buffer-size", "1 mb");
            }
        }
        if (traits.contains("chores")) {
            schema.option("sink.savepoint.auto-tag", "true")
                    .option("partition.timestamp-pattern", "2020-01-01")
                    .option("partition.time-interval", "1 d")
                    .option("partition.idle-time-to-done", "1 h")
                    .option("partition.end-input-to-done", "true");
        }
        if (traits.contains("vectors")) {
            schema.option("deletion-vectors.enabled", "true");
        }
        try (Catalog catalog =
                CatalogFactory.createCatalog(CatalogContext.create(new org.apache.paimon.fs.Path(folder.toString())))) {
            var name = Identifier.create("default", targetName);
            catalog.createDatabase("default", true);
            catalog.createTable(name, schema.build(), false);
            return catalog.getTable(name);
        }
    }
}
