package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The whole job, on random histories with schema changes, caught up at random points. */
@Tag("slow")
class SyncPropertyTest extends SyncTestBase {

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 4));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTargetEqualsTheSourceWheneverItHasCaughtUp(int seed) throws Exception {
        var history = new RandomHistory(from(), seed, 2 + seed / 2 % 2, seed % 2 == 0)
                .withSchemaChanges()
                .steps(1);
        var random = new Random(seed);
        JobClient job = follow();
        for (int round = 0; round < 12; round++) {
            // While the job is down, changes pile up and reach it as one.
            boolean down = random.nextInt(4) == 0;
            if (down) {
                SyncJobs.cancel(job);
            }
            history.steps(down ? 5 : 2);
            job = down ? follow() : job;
            SyncJobs.awaitEqual(job, history.source(), to());
            assertThat(TargetRows.rows(target()))
                    .as("seed %s: %s", seed, history)
                    .isEqualTo(TargetRows.plain(history.source().rows()));
        }
        SyncJobs.cancel(job);
    }
}
