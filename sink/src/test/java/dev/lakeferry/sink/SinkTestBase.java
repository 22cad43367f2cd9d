package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Runs jobs that checkpoint only when the test says so. */
abstract class SinkTestBase {
    /** Closed with its cluster, so each class gets a new one. */
    static InMemoryReporter metrics;

    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(() -> {
        metrics = InMemoryReporter.create();
        return new MiniClusterResourceConfiguration.Builder()
                .setConfiguration(
                        metrics.addToConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1")))
                .setNumberSlotsPerTaskManager(8)
                .build();
    });

    @TempDir
    Path folder;

    MiniCluster cluster;
    Feed feed = new Feed(1);

    @BeforeEach
    void findCluster(@InjectMiniCluster MiniCluster running) {
        cluster = running;
    }

    Path tableFolder() {
        return folder.resolve("t");
    }

    PaimonTable create(String options) {
        return Rows.create(tableFolder(), options);
    }

    /** The settings are written as {@code "key=value key=value"}. */
    static StreamExecutionEnvironment env(int parallelism, String settings) {
        var all = PaimonTables.options("""
                pipeline.generic-types=false
                execution.buffer-timeout.interval=2ms
                execution.checkpointing.interval=36500d
                execution.checkpointing.tolerable-failed-checkpoints=100
                restart-strategy.type=fixed-delay
                restart-strategy.fixed-delay.attempts=5
                restart-strategy.fixed-delay.delay=1ms
                """);
        all.putAll(PaimonTables.options(settings));
        all.values().removeIf(String::isEmpty);
        return StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(all))
                .setParallelism(parallelism);
    }

    static String from(String savepoint) {
        return "execution.state-recovery.path=" + savepoint;
    }

    Job start(PaimonTable table) throws Exception {
        return start(table, 2, "");
    }

    Job start(PaimonTable table, int parallelism, String settings) throws Exception {
        return start(feed, table, parallelism, settings);
    }

    Job start(Feed input, PaimonTable table, int parallelism, String settings) throws Exception {
        var env = env(parallelism, settings);
        input.stream(env).sinkTo(PaimonSink.forTable(table).build()).uid("sink");
        return new Job(input, env.executeAsync());
    }

    static void batch(PaimonSink.Builder<RowData> sink, String rows) throws Exception {
        var env = env(2, "execution.checkpointing.interval= restart-strategy.fixed-delay.attempts=1");
        env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        env.fromData(Rows.parse(rows), Rows.TYPE_INFO).sinkTo(sink.build());
        env.execute();
    }

    static List<Snapshot> snapshots(PaimonTable table) {
        return PaimonTables.snapshots(PaimonTables.load(table));
    }

    static void await(Callable<Boolean> condition) {
        long deadline = System.nanoTime()
                + Duration.ofSeconds(Long.getLong("wait.seconds", 60)).toNanos();
        try {
            while (!condition.call()) {
                assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
                LockSupport.parkNanos(5_000_000);
            }
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void awaitRows(PaimonTable table, String... rows) {
        List<String> expected = List.of(rows).stream().sorted().toList();
        try {
            await(() -> Rows.read(table).stream().sorted().toList().equals(expected));
        } finally {
            assertThat(Rows.read(table)).containsExactlyInAnyOrder(rows);
        }
    }

    final class Job {
        final JobClient client;
        private final Feed input;

        Job(Feed input, JobClient client) {
            this.input = input;
            this.client = client;
        }

        /** Waits until every task runs, or has finished, and the feed has emitted all it holds. */
        Job settle() {
            await(() -> {
                if (client.getJobStatus().get().isGloballyTerminalState()) {
                    client.getJobExecutionResult().get();
                }
                List<ExecutionState> states = states();
                return !states.isEmpty()
                        && List.of(ExecutionState.RUNNING, ExecutionState.FINISHED)
                                .containsAll(states)
                        && input.isDrained();
            });
            return this;
        }

        List<ExecutionState> states() throws Exception {
            List<ExecutionState> states = new ArrayList<>();
            cluster.getExecutionGraph(client.getJobID())
                    .get()
                    .getAllExecutionVertices()
                    .forEach(task -> states.add(task.getExecutionState()));
            return states;
        }

        /** Completes one checkpoint that holds all that the feed has. Its commit follows a moment later. */
        void checkpoint() {
            await(this::tryCheckpoint);
        }

        boolean tryCheckpoint() throws InterruptedException {
            settle();
            try {
                cluster.triggerCheckpoint(client.getJobID()).get();
                return true;
            } catch (ExecutionException e) {
                return false;
            }
        }

        /** Flink commits nothing for such a savepoint, so its files stay pending. */
        String savepoint() throws Exception {
            settle();
            return client.triggerSavepoint(savepoints(), SavepointFormatType.CANONICAL)
                    .get();
        }

        String stop(boolean drain) throws Exception {
            settle();
            return client.stopWithSavepoint(drain, savepoints(), SavepointFormatType.CANONICAL)
                    .get();
        }

        void cancel() throws Exception {
            client.cancel().get();
            await(() -> client.getJobStatus().get() == JobStatus.CANCELED);
        }

        void finish() throws Exception {
            input.end(0);
            client.getJobExecutionResult().get();
        }

        /** The stack trace that the job ends with. */
        String failure() {
            Throwable failure =
                    catchThrowable(() -> client.getJobExecutionResult().get());
            assertThat(failure).isNotNull();
            return ExceptionUtils.stringifyException(failure);
        }

        private String savepoints() {
            return folder.resolve("savepoints").toUri().toString();
        }
    }

    /** Writes the changes through checkpoints, crashes, and savepoints with pending files, at three parallelisms. */
    void writeThroughRestores(PaimonTable table, Supplier<List<RowData>> changes) throws Exception {
        String settings = "";
        for (int parallelism : new int[] {2, 3, 1}) {
            Job job = start(table, parallelism, settings);
            feed.add(0, changes.get());
            job.checkpoint();
            feed.add(0, changes.get());
            feed.crash();
            feed.add(0, changes.get());
            if (parallelism == 1) {
                job.finish();
            } else {
                await(() -> feed.restarts() > 0);
                settings = from(job.savepoint());
                job.cancel();
            }
        }
    }

    static List<DataFileMeta> dataFiles(PaimonTable table) {
        return PaimonTables.load(table).store().newScan().plan().files().stream()
                .map(ManifestEntry::file)
                .toList();
    }
}
