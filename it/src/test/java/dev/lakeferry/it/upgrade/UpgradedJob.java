package dev.lakeferry.it.upgrade;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergSourceBuilder;
import dev.lakeferry.source.IcebergTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.expressions.Expressions;

/**
 * The peer program {@code StockJob} with our connectors swapped in, edited as {@code savepoint convert} advised. It
 * restores strictly, at another parallelism, and may not restart. Unless it has the trait {@code following}, it ends at
 * the source's latest snapshot.
 */
public final class UpgradedJob {
    static final int KEYS = 7;
    static final int SEQUENCE_LENGTH = 6_000;
    static final List<Long> FILTERED_OUT = List.of(2L, 3L, 5L, 8L, 13L);
    /** The ids in the user's operator state, restored and new. */
    static final Queue<Long> SEEN = new ConcurrentLinkedQueue<>();
    /** The user's keyed state. */
    static final Map<Long, Long> COUNTS = new ConcurrentHashMap<>();

    private final Set<String> traits;
    private final String advice;
    private final StreamExecutionEnvironment env;

    UpgradedJob(String name, String source, Path savepoint, Path target, String advice) {
        this.traits = Set.of(name.split("-"));
        this.advice = advice;
        SEEN.clear();
        COUNTS.clear();
        env = StreamExecutionEnvironment.getExecutionEnvironment(configuration(savepoint));
        DataStream<RowData> rows = source(source);
        if (hasUserState(name)) {
            rows = identified(rows.filter(new Seen()), "operator state 'splits'", "seen")
                    .keyBy(row -> row.getLong(0) % KEYS, Types.LONG);
            rows = identified(rows.filter(new Count()), "keyed or raw state", "count");
        }
        if (hasSink(name)) {
            rows.sinkTo(PaimonSink.forTable(PaimonTable.at(target.toString())).build())
                    .uid(advised("Paimon sink").group(2));
        } else {
            rows.sinkTo(new DiscardingSink<>());
        }
    }

    /** For a JVM with another Flink. Takes the constructor's arguments, and prints the user's state. */
    public static void main(String[] args) throws Exception {
        new UpgradedJob(args[0], args[1], Path.of(args[2]), Path.of(args[3]), args[4]).env.execute();
        System.out.println(SEEN.size() + " ids, counts " + new TreeMap<>(COUNTS));
        System.exit(0);
    }

    static boolean hasUserState(String name) {
        return name.contains("heap") || name.contains("rocksdb");
    }

    static boolean hasSink(String name) {
        return name.contains("append") || name.contains("keyed") || name.contains("dynamic");
    }

    StreamExecutionEnvironment env() {
        return env;
    }

    private Configuration configuration(Path savepoint) {
        Configuration config = loopback();
        config.setString("execution.state-recovery.path", savepoint.toString());
        config.setString("execution.checkpointing.interval", "100 ms");
        config.setString(
                "execution.checkpointing.dir",
                savepoint.resolveSibling("checkpoints").toUri().toString());
        config.setString("parallelism.default", "3");
        config.setString("pipeline.generic-types", "false");
        config.setString("restart-strategy.type", "none");
        config.setString("state.backend.type", traits.contains("rocksdb") ? "rocksdb" : "hashmap");
        return config;
    }

    static Configuration loopback() {
        var config = new Configuration();
        for (String key : List.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
            config.setString(key, "127.0.0.1");
        }
        return config;
    }

    private DataStream<RowData> source(String location) {
        if (!traits.contains("legacy") && !traits.contains("flip27")) {
            var type = InternalTypeInfo.ofFields(
                    new LogicalType[] {new BigIntType(false), VarCharType.STRING_TYPE}, new String[] {"id", "region"});
            return identified(env.fromSequence(0, SEQUENCE_LENGTH - 1), "coordinator state", "source")
                    .map(id -> GenericRowData.of(id, StringData.fromString("r0")), type);
        }
        IcebergSourceBuilder orders = IcebergSource.forTable(IcebergTable.at(location));
        if (traits.contains("following")) {
            orders.changes(env).key("id");
        } else {
            orders.bounded();
        }
        if (traits.contains("filtered")) {
            orders.filter(Expressions.notIn("id", FILTERED_OUT));
        }
        var rows = env.fromSource(orders.build(), WatermarkStrategy.noWatermarks(), "orders");
        return identified(rows, "Iceberg source", "source");
    }

    /** Follows the advice under the line that has these words. */
    private <T> SingleOutputStreamOperator<T> identified(
            SingleOutputStreamOperator<T> operator, String words, String oldUid) {
        if (traits.contains("uids")
                && Pattern.compile(words + ".*\\R +keep its uid")
                        .matcher(advice)
                        .find()) {
            return operator.uid(oldUid);
        }
        Matcher advised = advised(words);
        return advised.group(1).equals("uid") ? operator.uid(advised.group(2)) : operator.setUidHash(advised.group(2));
    }

    private Matcher advised(String words) {
        Matcher matcher = Pattern.compile(words + ".*\\R.*\\.(uid|setUidHash)\\(\"(.*)\"\\)")
                .matcher(advice);
        if (!matcher.find()) {
            throw new AssertionError("No advice for " + words + " in " + advice);
        }
        return matcher;
    }

    private static final class Seen extends RichFilterFunction<RowData> implements CheckpointedFunction {
        private transient ListState<Long> ids;

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            ids = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("splits", Types.LONG));
            ids.get().forEach(SEEN::add);
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) {}

        @Override
        public boolean filter(RowData row) throws Exception {
            ids.add(row.getLong(0));
            return SEEN.add(row.getLong(0));
        }
    }

    private static final class Count extends RichFilterFunction<RowData> {
        private transient ValueState<Long> count;

        @Override
        public void open(OpenContext context) {
            count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        }

        @Override
        public boolean filter(RowData row) throws Exception {
            count.update(count.value() == null ? 1 : count.value() + 1);
            COUNTS.put(row.getLong(0) % KEYS, count.value());
            return true;
        }
    }
}
