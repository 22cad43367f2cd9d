package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.CapturedLog;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import java.nio.file.Files;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The log alone tells what was planned, committed, retried and refused. */
class SyncLogTest extends SyncTestBase {
    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.lakeferry.sync");

    @Test
    void eachStepRetryAndRefusalHasItsLine() throws Exception {
        var source = TestTable.orders(from());
        long first = source.append(0, 10);
        JobClient job = follow();
        SyncJobs.awaitEqual(job, source, to());
        Files.move(from(), folder.resolve("away"));
        SyncJobs.await(() -> log.toString().contains("will try again"));
        Files.move(folder.resolve("away"), from());
        long second = source.deleteIds(3);
        SyncJobs.await(() -> log.toString().contains("Committed Iceberg snapshot " + second));
        new OtherJob(to()).write(99);
        assertThatThrownBy(() -> job.getJobExecutionResult().get()).hasStackTraceContaining("another writer");

        assertThat(log.toString())
                .contains("INFO Committed Iceberg snapshot %s to %s as Paimon snapshot 1.".formatted(first, to()))
                .containsSubsequence(
                        "INFO Created " + to(),
                        "INFO Planned a step of %s from Iceberg snapshot none to %s".formatted(from(), first),
                        "WARN The sync into %s failed, and will try again: Cannot find an Iceberg table"
                                .formatted(to()),
                        "from Iceberg snapshot %s to %s, on Paimon snapshot 1".formatted(first, second),
                        "WARN Refused to go on with " + to(),
                        "Paimon snapshot 3");
    }
}
