package dev.lakeferry.it.stocksink;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.paimon.table.Table;

/**
 * Runs in a forked JVM and writes each kind's changelog. One job feeds all its sinks, so they see the same rows between
 * the same checkpoints and must produce the same changelogs.
 *
 * <p>Arguments: the root folder; then {@code both}, or {@code crash} for our sink alone with one failure; then kinds.
 */
final class SinksJob {
    static final int ROWS = 400;
    private static final AtomicBoolean CRASH = new AtomicBoolean();

    private SinksJob() {}

    public static void main(String[] arguments) throws Exception {
        Path root = Path.of(arguments[0]);
        boolean both = arguments[1].equals("both");
        CRASH.set(!both);
        var env = StreamExecutionEnvironment.getExecutionEnvironment(
                Configuration.fromMap(PaimonTables.options("""
                rest.address=127.0.0.1 rest.bind-address=127.0.0.1 rest.bind-port=0
                jobmanager.rpc.address=127.0.0.1 jobmanager.bind-host=127.0.0.1
                taskmanager.host=127.0.0.1 taskmanager.bind-host=127.0.0.1
                parallelism.default=2 pipeline.generic-types=false execution.checkpointing.interval=100ms
                restart-strategy.type=fixed-delay restart-strategy.fixed-delay.delay=1ms
                restart-strategy.fixed-delay.attempts=%s
                """.formatted(both ? 0 : 1))));
        var source =
                new DataGeneratorSource<>(SinksJob::index, ROWS, RateLimiterStrategy.perCheckpoint(100), Types.LONG);
        DataStream<Long> indices = env.fromSource(source, WatermarkStrategy.noWatermarks(), "indices")
                .setParallelism(1);
        for (String name : List.of(arguments).subList(2, arguments.length)) {
            TableKind kind = TableKind.valueOf(name);
            DataStream<RowData> rows =
                    indices.map(kind::row, InternalTypeInfo.of(TableKind.TYPE)).setParallelism(1);
            kind.create(root, "ours");
            rows.sinkTo(
                    PaimonSink.forTable(PaimonTable.at(kind.folder(root, "ours").toString()))
                            .build());
            if (both) {
                kind.create(root, "stock");
                addStockSink(rows, PaimonTables.load(kind.folder(root, "stock")));
            }
        }
        env.execute();
        System.exit(CRASH.get() ? 1 : 0);
    }

    private static Long index(Long index) {
        if (index == ROWS * 5 / 8 && CRASH.getAndSet(false)) {
            throw new IllegalStateException("Crashed by the test.");
        }
        return index;
    }

    /** By reflection, as the stock sink is on the forked JVM's classpath only. */
    private static void addStockSink(DataStream<RowData> rows, Table table) throws ReflectiveOperationException {
        Class<?> type = Class.forName("org.apache.paimon.flink.sink.FlinkSinkBuilder");
        Object builder = type.getConstructor(Table.class).newInstance(table);
        type.getMethod("forRowData", DataStream.class).invoke(builder, rows);
        type.getMethod("parallelism", Integer.class).invoke(builder, 2);
        type.getMethod("build").invoke(builder);
    }
}
