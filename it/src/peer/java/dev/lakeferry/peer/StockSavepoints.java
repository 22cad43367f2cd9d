package dev.lakeferry.peer;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/**
 * Takes an Iceberg table and some folders. For each folder it runs a {@link StockJob} and leaves its savepoint in
 * {@code savepoint} there. The folder's name lists the job's traits, joined by hyphens. The job ends by {@code stop} or
 * {@code drain}; with neither, it is cancelled after a savepoint of the running job, which {@code overrun} puts off
 * until it has committed again. With {@code native}, the savepoint has that format.
 */
public final class StockSavepoints {
    private static final int ROWS_PER_STEP = 450;

    private final MiniCluster cluster;
    private final Path folder;
    private final Set<String> traits;
    private JobID job;

    private StockSavepoints(MiniCluster cluster, Path folder) {
        this.cluster = cluster;
        this.folder = folder;
        this.traits = Set.copyOf(List.of(folder.getFileName().toString().split("-")));
    }

    public static void main(String[] args) throws Exception {
        var cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(PeerFlink.configuration())
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(4)
                .build());
        int status = 0;
        try {
            cluster.start();
            for (String folder : List.of(args).subList(1, args.length)) {
                System.out.println(folder);
                new StockSavepoints(cluster, Path.of(folder)).run(args[0]);
            }
        } catch (Exception e) {
            e.printStackTrace();
            status = 1;
        }
        System.exit(status);
    }

    private void run(String source) throws Exception {
        Throttle.reset(traits.contains("legacy") ? Long.MAX_VALUE : 0);
        var stock = new StockJob(source, folder, traits);
        JobGraph graph = stock.graph();
        job = graph.getJobID();
        cluster.submitJob(graph).get();
        letRowsThrough();
        if (!traits.contains("legacy")) {
            commit(stock);
            letRowsThrough();
        }
        Files.move(Path.of(new org.apache.flink.core.fs.Path(savepoint()).getPath()), folder.resolve("savepoint"));
        if (traits.contains("overrun")) {
            letRowsThrough();
            commit(stock);
        }
        if (!traits.contains("stop") && !traits.contains("drain")) {
            cluster.cancelJob(job).get();
        }
        cluster.requestJobResult(job).get();
    }

    private String savepoint() throws Exception {
        String target = folder.toUri().toString();
        var format = traits.contains("native") ? SavepointFormatType.NATIVE : SavepointFormatType.CANONICAL;
        return traits.contains("stop") || traits.contains("drain")
                ? cluster.stopWithSavepoint(job, target, traits.contains("drain"), format)
                        .get()
                : cluster.triggerSavepoint(job, target, false, format).get();
    }

    private void letRowsThrough() throws Exception {
        long goal = Throttle.allow(ROWS_PER_STEP);
        await(() -> Throttle.passed() >= goal);
        await(() -> cluster.getExecutionGraph(job).join().getAllVertices().values().stream()
                .allMatch(vertex -> vertex.getAggregateState().name().equals("RUNNING")));
    }

    private void commit(StockJob stock) throws Exception {
        String checkpoint = cluster.triggerCheckpoint(job).get();
        long id = Long.parseLong(checkpoint.substring(checkpoint.lastIndexOf('-') + 1));
        await(() -> !stock.hasSink() || stock.committedCheckpoint() >= id);
    }

    private void await(BooleanSupplier condition) throws Exception {
        while (!condition.getAsBoolean()) {
            JobStatus status = cluster.getJobStatus(job).get();
            if (status.isTerminalState()) {
                cluster.requestJobResult(job)
                        .get()
                        .toJobExecutionResult(getClass().getClassLoader());
                throw new IllegalStateException("The job is " + status);
            }
            LockSupport.parkNanos(10_000_000);
        }
    }
}
