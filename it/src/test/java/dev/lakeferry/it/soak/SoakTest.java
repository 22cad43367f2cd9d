package dev.lakeferry.it.soak;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Runs seeds from {@code -Dsoak.seed} on, until {@code -Dsoak.faults} faults have struck and each kind of job has run. */
class SoakTest {
    private static final int ROUNDS = 10;

    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1"))
            .setNumberSlotsPerTaskManager(8)
            .withHaLeadershipControl()
            .build());

    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void tablesEndEqualWhateverFails(@InjectMiniCluster MiniCluster cluster, @TempDir Path folder) {
        int first = Integer.getInteger("soak.seed", 0);
        int wanted = Integer.getInteger("soak.faults", 30);
        Map<String, Integer> struck = new TreeMap<>();
        int total = 0;
        for (int seed = first; total < wanted || seed < first + 4; seed++) {
            var run = new SoakRun(cluster, folder.resolve("seed-" + seed), seed);
            try {
                run.run(ROUNDS).forEach((fault, count) -> struck.merge(fault, count, Integer::sum));
            } catch (Exception | AssertionError e) {
                throw new AssertionError("Failed with -Dsoak.seed=%s: %s".formatted(seed, run), e);
            }
            total = struck.values().stream().mapToInt(Integer::intValue).sum();
            System.out.printf("Soak: seeds %s to %s passed under %s faults: %s%n", first, seed, total, struck);
        }
    }
}
