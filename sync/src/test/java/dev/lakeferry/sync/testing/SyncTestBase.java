package dev.lakeferry.sync.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.SyncException;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.SyncResult;
import dev.lakeferry.sync.SyncStatus;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.VerifyResult;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.paimon.table.FileStoreTable;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A Flink cluster, a folder for two tables, and the formats' own readers as judges. */
public abstract class SyncTestBase {
    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1"))
            .setNumberSlotsPerTaskManager(8)
            .build());

    @TempDir
    protected Path folder;

    protected Path from() {
        return folder.resolve("lake/orders");
    }

    protected Path to() {
        return folder.resolve("warehouse/default.db/orders");
    }

    protected FileStoreTable target() {
        return PaimonTables.load(to());
    }

    /** A builder for the test's two tables. */
    protected TableSync.Builder tables() {
        return between(from(), to());
    }

    /** With one table option, as {@code name=value}. */
    protected TableSync.Builder tablesWith(String option) {
        String[] pair = option.split("=", 2);
        return tables().tableOption(pair[0], pair[1]);
    }

    protected static TableSync.Builder between(Object source, Object target) {
        return TableSync.between(source.toString(), target.toString())
                .flinkSettings(new Configuration()
                        .set(CoreOptions.DEFAULT_PARALLELISM, 2)
                        .set(
                                RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_INITIAL_BACKOFF,
                                Duration.ofMillis(10))
                        .set(PipelineOptions.GENERIC_TYPES, false));
    }

    /** Catches up once. */
    protected SyncResult sync() {
        return sync(tables());
    }

    protected static SyncResult sync(TableSync.Builder settings) {
        try {
            return settings.build().catchUp().await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Catches up once, and returns the job's notices of what it has healed. */
    protected String syncForNotices() throws InterruptedException {
        var notices = new StringJoiner("\n");
        try (SyncJob job = tables().build().catchUp()) {
            Optional<SyncResult> result = job.watch(progress -> {
                Optional.ofNullable(progress.notice()).ifPresent(notices::add);
                return false;
            });
            assertThat(result.orElseThrow().note()).isNull();
        }
        return notices.toString();
    }

    protected SyncStatus status() {
        return tables().build().status();
    }

    protected VerifyResult verify() {
        return tables().build().verify();
    }

    protected VerifyResult verifyIndependently() {
        return tables().build().verifyIndependently();
    }

    protected void assertSyncs(TestTable source) {
        assertSyncs(source, tables());
    }

    /** Syncs with no restart, and holds the target against the source. */
    protected void assertSyncs(TestTable source, TableSync.Builder settings) {
        sync(settings.flinkSettings(new Configuration().set(RestartStrategyOptions.RESTART_STRATEGY, "none")));
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
        assertThat(TargetRows.recorded(target())).isEqualTo(source.head());
    }

    protected static void assertEqual(VerifyResult result) {
        assertThat(result.equal()).as("%s", result).isTrue();
    }

    /** The call fails with one line that has all these words. Returns the line. */
    protected static String assertFails(ThrowingCallable call, String... words) {
        return assertThatExceptionOfType(SyncException.class)
                .isThrownBy(call)
                .withMessageContainingAll(words)
                .satisfies(failure -> assertThat(failure.getMessage()).hasLineCount(1))
                .actual()
                .getMessage();
    }

    /** The tables differ, and one line that has all these words says why. */
    protected static VerifyResult assertDiffers(VerifyResult result, String... words) {
        assertThat(result.equal()).as("%s", result).isFalse();
        assertThat(result.problem()).contains(words).hasLineCount(1);
        return result;
    }

    /** Starts a job that follows the source, and that any failure ends. */
    protected JobClient follow() throws Exception {
        return follow(new Configuration());
    }

    /** With Flink settings, such as {@link SyncJobs#restarting}. */
    protected JobClient follow(Configuration settings) throws Exception {
        var env = SyncJobs.environment(2, settings);
        SyncJobs.build(
                env,
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                Map.of());
        return env.executeAsync();
    }
}
