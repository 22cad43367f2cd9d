package dev.lakeferry.it.bench;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Collector;

/** One side of the benchmark, in a JVM of its own. This class uses only Flink, so both sides share it. */
public abstract class Contender {
    static final int PARALLELISM = 2;

    protected abstract DataStream<RowData> read(StreamExecutionEnvironment env, String source);

    protected abstract void write(DataStream<RowData> rows, String target);

    /** Makes the target, which exists, equal to the source. */
    protected void mirror(String source, String target) throws Exception {
        StreamExecutionEnvironment env = environment();
        write(read(env, source), target);
        env.execute();
    }

    /** Takes the work, the shape, the rows, the source, and one target for each run. */
    protected final void run(String[] args) throws Exception {
        Shape shape = Shape.valueOf(args[1]);
        long rows = Long.parseLong(args[2]);
        for (String target : List.of(args).subList(4, args.length)) {
            long start = System.nanoTime();
            Duration cpu = cpu();
            long checksum = 0;
            StreamExecutionEnvironment env = environment();
            switch (args[0]) {
                case "read" -> {
                    read(env, args[3]).flatMap(new Touch(shape));
                    checksum = env.execute().<Long>getAccumulatorResult("checksum");
                }
                case "write" -> {
                    write(
                            env.fromSequence(0, rows - 1)
                                    .map(n -> shape.row(n, rows, 0), InternalTypeInfo.of(shape.type())),
                            target);
                    env.execute();
                }
                default -> mirror(args[3], target);
            }
            System.out.printf(
                    "RUN %s %s %s %s %s%n",
                    (System.nanoTime() - start) / 1_000_000,
                    cpu().minus(cpu).toMillis(),
                    ManagementFactory.getRuntimeMXBean().getUptime(),
                    peakKilobytes(),
                    checksum);
        }
        System.exit(0);
    }

    private static StreamExecutionEnvironment environment() {
        var config = new Configuration();
        config.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
        config.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
        config.set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
        config.set(PipelineOptions.OBJECT_REUSE, true);
        return StreamExecutionEnvironment.createLocalEnvironment(PARALLELISM, config);
    }

    private static Duration cpu() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static String peakKilobytes() throws IOException {
        return Files.readString(Path.of("/proc/self/status")).replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1");
    }

    private static final class Touch extends RichFlatMapFunction<RowData, Long> {
        private final LongCounter checksum = new LongCounter();
        private final Shape shape;

        Touch(Shape shape) {
            this.shape = shape;
        }

        @Override
        public void open(OpenContext context) {
            getRuntimeContext().addAccumulator("checksum", checksum);
        }

        @Override
        public void flatMap(RowData row, Collector<Long> out) {
            checksum.add(shape.hash(row));
        }
    }
}
