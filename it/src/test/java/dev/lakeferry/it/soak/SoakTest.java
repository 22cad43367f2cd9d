package dev.lakeferry.it.soak;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs seeds from {@code -Dsoak.seed} on, until {@code -Dsoak.faults} faults have struck and {@code -Dsoak.seeds} seeds
 * have run. The default of four seeds runs each kind of job.
 */
@Tag("slow")
class SoakTest {
    private static final int ROUNDS = 10;
    private static final Duration LIMIT_FOR_A_SEED = Duration.ofMinutes(10);

    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1"))
            .setNumberSlotsPerTaskManager(8)
            .withHaLeadershipControl()
            .build());

    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void tablesEndEqualWhateverFails(@InjectMiniCluster MiniCluster cluster, @TempDir Path folder)
            throws InterruptedException {
        int first = Integer.getInteger("soak.seed", 0);
        int seeds = Integer.getInteger("soak.seeds", 4);
        int wanted = Integer.getInteger("soak.faults", 0);
        Map<String, Integer> struck = new TreeMap<>();
        Map<String, Integer> upkeep = new TreeMap<>();
        int total = 0;
        for (int seed = first; total < wanted || seed < first + seeds; seed++) {
            var run = new SoakRun(cluster, folder.resolve("seed-" + seed), seed, Setting.of(seed));
            try {
                Watchdog.run("-Dsoak.seed=" + seed, run, LIMIT_FOR_A_SEED, () -> run.run(ROUNDS));
            } catch (AssertionError e) {
                // What hangs a run may also hang the cluster's shutdown, and then JUnit would never report it.
                System.out.println(e.getMessage());
                throw e;
            }
            run.struck().forEach((fault, count) -> struck.merge(fault, count, Integer::sum));
            run.upkeep().forEach((kind, count) -> upkeep.merge(kind, count, Integer::sum));
            total = struck.values().stream().mapToInt(Integer::intValue).sum();
            System.out.printf(
                    "Soak: seeds %s to %s passed under %s faults: %s. The neighbour: %s%n",
                    first, seed, total, struck, upkeep);
        }
    }

    static List<Setting> features() {
        return Setting.FEATURES;
    }

    /** The seeds come to these only in a long run, so each also gets a short one. */
    @ParameterizedTest
    @MethodSource("features")
    void eachFeatureOutlastsFaults(Setting setting, @InjectMiniCluster MiniCluster cluster, @TempDir Path folder)
            throws InterruptedException {
        int seed = Integer.getInteger("soak.seed", 0);
        var run = new SoakRun(cluster, folder, seed, setting);
        Watchdog.run("-Dsoak.seed=" + seed, run, LIMIT_FOR_A_SEED, () -> run.run(Integer.getInteger("soak.rounds", 5)));
        System.out.printf("Soak: %s passed under %s%n", setting.options(), run.struck());
    }
}
