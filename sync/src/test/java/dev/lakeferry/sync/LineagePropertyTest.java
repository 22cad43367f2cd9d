package dev.lakeferry.sync;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Targets with no key, on random histories, beside another job's compactions and the source's expiry. */
@Tag("slow")
class LineagePropertyTest extends SyncTestBase {
    private static final List<String> TARGETS = List.of(
            "compaction.min.file-num=2",
            "compaction.min.file-num=2 deletion-vectors.enabled=true",
            "partition=region",
            "partition=region deletion-vectors.enabled=true target-file-size=1kb");

    static IntStream seeds() {
        return IntStream.range(Integer.getInteger("seed", 0), Integer.getInteger("seeds", TARGETS.size()));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everySnapshotEqualsOneOfTheSource(int seed) throws Exception {
        var history = new RandomHistory(from(), 100 + seed, 2 + seed / 4 % 2, false).steps(3);
        TestTable source = history.source();
        var random = new Random(seed);
        long checked = 0;
        JobClient job = null;
        for (int round = 0; round < 15; round++) {
            if (job == null) {
                var env = SyncJobs.environment(2, new Configuration());
                SyncJobs.build(
                        env,
                        TableAddress.at(from().toString(), Map.of()),
                        TableAccess.folder(to().toString(), Map.of()),
                        PaimonTables.options(TARGETS.get(seed % TARGETS.size())),
                        seed % 3 == 0 ? new PlanLimits(1, 0) : PlanLimits.DEFAULT);
                job = env.executeAsync();
            }
            SyncJobs.awaitEqual(job, source, to());
            boolean down = random.nextInt(3) == 0;
            if (down) {
                SyncJobs.cancel(job);
                job = null;
            }
            checked = TargetRows.assertSnapshotsEqual(source, target(), checked);
            if (down && random.nextBoolean()) {
                new OtherJob(to()).mergeFiles();
                checked = TargetRows.assertSnapshotsEqual(source, target(), checked);
            }
            history.steps(down ? 4 : 1);
            if (down && random.nextInt(3) == 0) {
                source.expireAllButHead();
            }
        }
        if (job != null) {
            SyncJobs.cancel(job);
        }
        assertSyncs(source);
    }
}
