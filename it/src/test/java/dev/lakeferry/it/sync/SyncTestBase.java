package dev.lakeferry.it.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A Flink cluster, a folder for two tables, and the formats' own readers as judges. */
abstract class SyncTestBase {
    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1"))
            .setNumberSlotsPerTaskManager(8)
            .build());

    @TempDir
    Path folder;

    Path from() {
        return folder.resolve("lake/orders");
    }

    Path to() {
        return folder.resolve("warehouse/default.db/orders");
    }

    FileStoreTable target() {
        return PaimonTables.load(to());
    }

    /** One run with {@code --once}. */
    Cli sync(Object... flags) {
        return command(
                "sync",
                Stream.concat(Stream.of("--once", "-Dparallelism.default=2"), Stream.of(flags))
                        .toArray());
    }

    Cli command(String name, Object... flags) {
        return Cli.run(Stream.concat(Stream.of(name, "--from", from(), "--to", to()), Stream.of(flags))
                .toArray());
    }

    /** Syncs with no restart, and holds the target against the source. */
    void assertSyncs(TestTable source, Object... flags) {
        sync(Stream.concat(Stream.of("-Drestart-strategy.type=none"), Stream.of(flags))
                        .toArray())
                .succeeds();
        assertThat(Mirrors.rows(target())).isEqualTo(Mirrors.plain(source.rows()));
        assertThat(Mirrors.recorded(target())).isEqualTo(source.head());
    }

    /** Starts a job that follows the source, and that any failure ends. */
    JobClient follow() throws Exception {
        return follow(new Configuration());
    }

    /** With Flink settings, such as {@link Mirrors#restarting}. */
    JobClient follow(Configuration settings) throws Exception {
        var env = Mirrors.environment(2, settings);
        Mirrors.build(
                env,
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                Map.of());
        return env.executeAsync();
    }
}
