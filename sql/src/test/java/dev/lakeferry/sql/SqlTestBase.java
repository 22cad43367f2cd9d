package dev.lakeferry.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.iceberg.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A SQL session on a Flink on loopback, with the catalogs {@code ice} and {@code pai} in empty folders. */
abstract class SqlTestBase {
    static MiniCluster flink;

    @TempDir
    Path folder;

    TableEnvironment session;

    private final List<JobClient> jobs = new ArrayList<>();

    @BeforeAll
    static void startFlink() throws Exception {
        var config = new Configuration();
        List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")
                .forEach(key -> config.setString(key, "127.0.0.1"));
        config.setString("rest.bind-port", "0");
        config.setString("taskmanager.memory.managed.size", "1g");
        config.setString("taskmanager.memory.network.min", "256m");
        config.setString("taskmanager.memory.network.max", "256m");
        flink = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(8)
                .build());
        flink.start();
        TestStreamEnvironment.setAsContext(flink, 2);
    }

    @AfterAll
    static void stopFlink() throws Exception {
        TestStreamEnvironment.unsetAsContext();
        flink.close();
    }

    @BeforeEach
    void startInBatchMode() {
        batch();
    }

    @AfterEach
    void cancelJobs() throws Exception {
        for (JobClient job : jobs) {
            if (!job.getJobStatus().get().isTerminalState()) {
                job.cancel().get();
                flink.requestJobResult(job.getJobID()).get();
            }
        }
    }

    void batch() {
        open("execution.runtime-mode", "batch");
    }

    /** Starts a new session with checkpoints, and with these keys and values. */
    void streaming(String... settings) {
        open(Stream.concat(Stream.of("execution.checkpointing.interval", "200ms"), Stream.of(settings))
                .toArray(String[]::new));
    }

    void open(String... settings) {
        var config = new Configuration();
        config.setString("parallelism.default", "2");
        config.setString("restart-strategy.type", "none");
        config.setString("table.local-time-zone", "UTC");
        for (int i = 0; i < settings.length; i += 2) {
            config.setString(settings[i], settings[i + 1]);
        }
        session = TableEnvironment.create(
                EnvironmentSettings.newInstance().withConfiguration(config).build());
        run(
                "CREATE CATALOG ice WITH ('type' = 'lakeferry-iceberg', 'warehouse' = '$/lake')",
                "CREATE CATALOG pai WITH ('type' = 'lakeferry-paimon', 'warehouse' = '$/warehouse')",
                "CREATE DATABASE IF NOT EXISTS pai.shop");
    }

    /** The empty table {@code ice.shop.orders}, whose key is its id. */
    TestTable orders() {
        return iceberg("orders", TestTable.ORDERS);
    }

    TestTable iceberg(String name, Schema schema) {
        return TestTable.create(folder.resolve("lake/shop").resolve(name), schema, 2);
    }

    Path paimon(String name) {
        return folder.resolve("warehouse/shop.db").resolve(name);
    }

    /** In a statement, {@code $/} stands for the test's folder. */
    TableResult execute(String statement) {
        TableResult result = session.executeSql(statement.replace("$/", folder + "/"));
        result.getJobClient().ifPresent(jobs::add);
        return result;
    }

    /** Runs each statement to its end. */
    void run(String... statements) {
        Stream.of(statements).forEach(this::query);
    }

    JobClient start(String insert) {
        return execute(insert).getJobClient().orElseThrow();
    }

    /** The result's rows, each as its fields with commas between. A row that is no insert starts with its kind. */
    List<String> query(String statement) {
        List<String> rows = new ArrayList<>();
        execute(statement).collect().forEachRemaining(row -> rows.add(text(row)));
        return rows;
    }

    static String text(Row row) {
        return row.toString().replaceFirst("^\\+I", "").replaceFirst("(?s)^(..)??\\[(.*)]$", "$1$2");
    }

    /** What Paimon's own reader finds in a table of {@code pai.shop}, sorted, in the form of {@link #query}. */
    List<String> written(String name) {
        return PaimonTables.rows(paimon(name)).stream()
                .map(SqlTestBase::text)
                .sorted()
                .toList();
    }

    static String text(List<?> fields) {
        return fields.stream().map(String::valueOf).collect(Collectors.joining(", "));
    }

    void awaitWritten(JobClient job, String name, Collection<String> expected) {
        FileStoreTable table = PaimonTables.load(paimon(name));
        var seen = new AtomicReference<>(-1L);
        List<String> sorted = expected.stream().sorted().toList();
        Job.waitUntil(
                () -> {
                    if (job.getJobStatus().join().isGloballyTerminalState()) {
                        job.getJobExecutionResult().join();
                    }
                    // The table is read only when it has changed, which leaves the cores to the job.
                    Long latest = table.snapshotManager().latestSnapshotId();
                    return !Objects.equals(seen.getAndSet(latest), latest)
                            && written(name).equals(sorted);
                },
                () -> "%s has %s, and not %s".formatted(name, written(name), sorted));
    }

    /** The messages of the statement's failure and of its causes, which is what the SQL client shows. */
    AbstractStringAssert<?> assertRefused(String statement) {
        Throwable failure = catchThrowable(() -> run(statement));
        assertThat(failure).as(statement).isNotNull();
        return assertThat(Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .map(Throwable::toString)
                .collect(Collectors.joining("\n")));
    }

    String plan(String statement) {
        return session.explainSql(
                statement,
                ExplainDetail.CHANGELOG_MODE,
                ExplainDetail.ESTIMATED_COST,
                ExplainDetail.JSON_EXECUTION_PLAN);
    }
}
