package dev.lakeferry.it.bench;

import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Scanner;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Collector;

/** One side of the benchmark, in a JVM of its own. This class uses only Flink, so both sides share it. */
public abstract class Contender {
    static final int PARALLELISM = 2;
    static final String REPLY = "REPLY ";

    // Small enough to keep both stock readers busy to the end, as our source sees to by itself.
    protected static final long SPLIT_BYTES = 32 << 20;

    private MiniCluster cluster;

    enum Job {
        READ,
        WRITE,
        /** Writes the rows of the {@link Feature} that is named in place of a source. */
        FEATURE,
        MIRROR,
        /** An aggregate over the source, in batch SQL. */
        SQL_SCAN,
        SQL_COPY;

        boolean writes() {
            return this != READ && this != SQL_SCAN;
        }
    }

    /** The catalog or file settings of the side {@code from} or {@code to}. Only tables on an object store have any. */
    protected static Map<String, String> settings(String side) {
        String prefix = "bench." + side + ".";
        return System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith(prefix))
                .collect(Collectors.toMap(name -> name.substring(prefix.length()), System::getProperty));
    }

    /** The options of {@code CREATE CATALOG} for a Hadoop catalog, but for its warehouse. */
    protected abstract String icebergCatalog();

    /** The {@code 'connector'} of a Paimon table. */
    protected abstract String paimonConnector();

    protected abstract DataStream<RowData> read(StreamExecutionEnvironment env, String source);

    protected abstract void write(DataStream<RowData> rows, String target);

    /** Makes the target, which exists, equal to the source. */
    protected void mirror(String source, String target) throws Exception {
        StreamExecutionEnvironment env = environment();
        write(read(env, source), target);
        execute(env);
    }

    /**
     * Does one run for each line of input, which has the job, the shape, the rows, the source and the target. The first
     * run counts from the start of the JVM.
     */
    protected final void serve() {
        var heap = new LiveHeap();
        var input = new Scanner(System.in, StandardCharsets.UTF_8);
        try {
            for (boolean cold = true; input.hasNextLine(); cold = false) {
                String[] request = input.nextLine().split("\t", -1);
                if (request[0].equals(LiveHeap.COLLECT)) {
                    reply(LiveHeap.collect());
                } else {
                    measure(request, cold, heap);
                }
            }
        } catch (Throwable e) {
            // Flink's threads would keep the JVM alive.
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    static void reply(long... figures) {
        System.out.println(
                REPLY + LongStream.of(figures).mapToObj(Long::toString).collect(Collectors.joining(" ")));
    }

    private void measure(String[] request, boolean cold, LiveHeap heap) throws Exception {
        ProcessHandle self = ProcessHandle.current();
        RuntimeMXBean jvm = ManagementFactory.getRuntimeMXBean();
        if (!cold) {
            Usage.resetPeak();
            heap.reset();
        }
        long cpu = cold ? 0 : Usage.cpuMillis(self);
        long start = cold ? 0 : jvm.getUptime();
        long checksum = run(
                Job.valueOf(request[0]), Shape.valueOf(request[1]), Long.parseLong(request[2]), request[3], request[4]);
        reply(jvm.getUptime() - start, Usage.cpuMillis(self) - cpu, Usage.peakBytes(self), heap.largest(), checksum);
    }

    /** Returns the checksum of a read. */
    private long run(Job job, Shape shape, long rows, String source, String target) throws Exception {
        if (job == Job.MIRROR) {
            mirror(source, target);
            return 0;
        }
        if (job == Job.SQL_SCAN || job == Job.SQL_COPY) {
            return sql(job, Path.of(source), target);
        }
        StreamExecutionEnvironment env = environment();
        if (job == Job.READ) {
            read(env, source).flatMap(new Touch(shape));
            return execute(env).<Long>getAccumulatorResult("checksum");
        }
        write(
                job == Job.FEATURE
                        ? Feature.valueOf(source).input(env, shape, rows)
                        : env.fromSequence(0, rows - 1)
                                .map(n -> shape.row(n, rows, 0), InternalTypeInfo.of(shape.type())),
                target);
        execute(env);
        return 0;
    }

    /** Both sides run the same statements, from the creation of the session on. Returns the checksum of a scan. */
    private long sql(Job job, Path source, String target) throws Exception {
        TestStreamEnvironment.setAsContext(cluster(), PARALLELISM);
        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        session.getConfig()
                .set("parallelism.default", "" + PARALLELISM)
                .set("table.exec.iceberg.infer-source-parallelism", "false");
        session.executeSql("CREATE CATALOG ice WITH (%s, 'warehouse' = '%s')"
                .formatted(icebergCatalog(), source.getParent().getParent()));
        String table = "ice.`%s`.`%s`".formatted(source.getParent().getFileName(), source.getFileName());
        String from = " FROM %s /*+ OPTIONS('split-size' = '%s') */".formatted(table, SPLIT_BYTES);
        if (job == Job.SQL_COPY) {
            String key = Files.readString(Path.of(target, "schema/schema-0")).contains("\"primaryKeys\" : [ ]")
                    ? ""
                    : "(PRIMARY KEY (id) NOT ENFORCED)";
            session.executeSql(
                    "CREATE TEMPORARY TABLE copied %s WITH ('connector' = '%s', 'path' = '%s') LIKE %s (EXCLUDING ALL)"
                            .formatted(key, paimonConnector(), target, table));
            session.executeSql("INSERT INTO copied SELECT *" + from).await();
            return 0;
        }
        long[] checksum = {0};
        session.executeSql(Aggregate.SELECT + from + Aggregate.REST)
                .collect()
                .forEachRemaining(group -> checksum[0] += Aggregate.checksum(group));
        return checksum[0];
    }

    private JobExecutionResult execute(StreamExecutionEnvironment env) throws Exception {
        return cluster().executeJobBlocking(env.getStreamGraph().getJobGraph());
    }

    /**
     * The cold run starts it, and the warm ones find it running. A new one would load and compile Flink's RPC classes
     * again, which takes longer than some of the works.
     */
    protected final MiniCluster cluster() throws Exception {
        if (cluster == null) {
            var config = new Configuration();
            config.set(RestOptions.BIND_PORT, "0");
            config.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
            config.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
            config.set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
            cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                    .setConfiguration(config)
                    .setNumSlotsPerTaskManager(PARALLELISM)
                    .build());
            cluster.start();
        }
        return cluster;
    }

    private static StreamExecutionEnvironment environment() {
        var config = new Configuration();
        config.set(PipelineOptions.OBJECT_REUSE, true);
        return StreamExecutionEnvironment.createLocalEnvironment(PARALLELISM, config);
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
