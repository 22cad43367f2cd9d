package dev.lakeferry.it.stocksink;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.paimon.table.Table;

/**
 * Runs in a forked JVM and writes each kind's changelog. One job of each {@link TableKind.Run} feeds all its sinks, so they see the same rows between
 * the same checkpoints and must produce the same changelogs.
 *
 * <p>Arguments: the root folder; then {@code both}, or {@code crash} for our sink alone with one failure; then kinds.
 */
final class SinksJob {
    static final int ROWS = 400;
    private static final AtomicBoolean CRASH = new AtomicBoolean();

    private static final int ROWS_PER_CHECKPOINT = 100;
    private static final AtomicLong EMITTED = new AtomicLong();

    private SinksJob() {}

    public static void main(String[] arguments) throws Exception {
        Path root = Path.of(arguments[0]);
        boolean both = arguments[1].equals("both");
        CRASH.set(!both);
        List<TableKind> kinds =
                Stream.of(arguments).skip(2).map(TableKind::valueOf).toList();
        try {
            for (var job : kinds.stream()
                    .collect(Collectors.groupingBy(kind -> kind.run))
                    .entrySet()) {
                run(job.getKey(), job.getValue(), root, both);
            }
            for (TableKind kind : both ? kinds : List.<TableKind>of()) {
                Outcome.store(kind, root, "ours");
                Outcome.store(kind, root, "stock");
            }
        } catch (Exception | AssertionError e) {
            // Flink's threads would keep the JVM alive.
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(CRASH.get() ? 1 : 0);
    }

    private static void run(TableKind.Run run, List<TableKind> kinds, Path root, boolean both) throws Exception {
        var env = StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(
                PaimonTables.options("""
                rest.address=127.0.0.1 rest.bind-address=127.0.0.1 rest.bind-port=0
                jobmanager.rpc.address=127.0.0.1 jobmanager.bind-host=127.0.0.1
                taskmanager.host=127.0.0.1 taskmanager.bind-host=127.0.0.1
                parallelism.default=2 pipeline.generic-types=false execution.checkpointing.interval=%s
                restart-strategy.type=fixed-delay restart-strategy.fixed-delay.delay=1ms
                restart-strategy.fixed-delay.attempts=%s
                """.formatted(run == TableKind.Run.STOPPED ? "10h" : "100ms", both ? 0 : 1))));
        boolean batch = run == TableKind.Run.BATCH;
        env.setRuntimeMode(batch ? RuntimeExecutionMode.BATCH : RuntimeExecutionMode.STREAMING);
        EMITTED.set(0);
        var source = new DataGeneratorSource<>(
                SinksJob::index,
                ROWS,
                batch ? RateLimiterStrategy.noOp() : RateLimiterStrategy.perCheckpoint(ROWS_PER_CHECKPOINT),
                Types.LONG);
        DataStream<Long> indices = env.fromSource(source, WatermarkStrategy.noWatermarks(), "indices")
                .setParallelism(1);
        for (TableKind kind : kinds) {
            DataStream<RowData> rows =
                    indices.map(kind::row, InternalTypeInfo.of(TableKind.TYPE)).setParallelism(1);
            kind.create(root, "ours");
            rows.sinkTo(PaimonSink.forTable(kind.table(root, "ours")).build());
            if (both) {
                kind.create(root, "stock");
                addStockSink(rows, PaimonTables.load(kind.table(root, "stock")));
            }
        }
        JobClient job = env.executeAsync();
        var result = job.getJobExecutionResult();
        if (run == TableKind.Run.STOPPED) {
            stop(job, root);
        }
        result.get();
    }

    /** A savepoint fails until all tasks run. */
    private static void stop(JobClient job, Path root) throws Exception {
        while (!job.getJobStatus().get().isTerminalState()) {
            if (EMITTED.get() >= ROWS_PER_CHECKPOINT
                    && job.stopWithSavepoint(false, root.toUri().toString(), SavepointFormatType.CANONICAL)
                            .handle((path, failure) -> failure == null)
                            .get()) {
                return;
            }
            LockSupport.parkNanos(50_000_000);
        }
    }

    private static Long index(Long index) {
        if (index == ROWS * 5 / 8 && CRASH.getAndSet(false)) {
            throw new IllegalStateException("Crashed by the test.");
        }
        EMITTED.incrementAndGet();
        return index;
    }

    /** By reflection, as the stock sink is on the forked JVM's classpath only. */
    private static void addStockSink(DataStream<RowData> rows, Table table) throws ReflectiveOperationException {
        Class<?> type = Class.forName("org.apache.paimon.flink.sink.FlinkSinkBuilder");
        Object builder = type.getConstructor(Table.class).newInstance(table);
        type.getMethod("forRowData", DataStream.class).invoke(builder, rows);
        Map<String, String> options = table.options();
        type.getMethod("parallelism", Integer.class)
                .invoke(builder, Integer.valueOf(options.getOrDefault("sink.parallelism", "2")));
        // In SQL the stock sink makes this call itself.
        type.getMethod("clusteringIfPossible", String.class, String.class, boolean.class, int.class)
                .invoke(builder, options.get("clustering.columns"), "auto", true, 100);
        type.getMethod("build").invoke(builder);
    }
}
