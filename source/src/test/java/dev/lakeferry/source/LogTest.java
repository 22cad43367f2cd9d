package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.CapturedLog;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.WatchedIO;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The log alone tells what was planned, skipped, restored, retried and refused. */
class LogTest extends OnFlink {
    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.lakeferry.source");

    @Test
    void eachStepSkipAndRestoreIsOneLineAndAnIdlePollIsNone() {
        orders.append(0, 5);
        long first = orders.append(5, 10);
        var probe = new Probe();
        // A stopped job may poll until Flink has closed its enumerator.
        String savepoint = start(Cluster.env(2), source().monitorInterval(Duration.ofHours(1)), probe, null)
                .awaitRows(rows(0, 10))
                .awaitCheckpoint()
                .stop(folder);
        long compaction = orders.compact();
        long last = orders.append(10, 15);

        start(Cluster.env(2), source(), probe, savepoint).awaitRows(rows(0, 15)).awaitCheckpoint();

        String table = orders.address().toString();
        assertThat(log.toString().lines().filter(line -> line.contains(table)))
                .containsExactly(
                        "INFO Planned 1 splits of %s for the step from snapshot none to %s.".formatted(table, first),
                        "INFO Restored the read of %s after snapshot %s, with 0 splits that no reader holds."
                                .formatted(table, first),
                        "INFO Skipped snapshot %s of %s, of kind 'replace': it changed no row."
                                .formatted(compaction, table),
                        "INFO Planned 1 splits of %s for the step from snapshot %s to %s."
                                .formatted(table, compaction, last));
    }

    @Test
    void aRetryNamesItsCauseAndNoSecret() {
        long first = orders.append(0, 5);
        var watch = new WatchedIO.Watch(orders);
        Job job = start(source(watch.address())).awaitRows(rows(0, 5));
        var failures = new AtomicInteger(1);
        watch.fail(path -> path.contains("/snap-") && failures.getAndDecrement() > 0);

        orders.append(5, 10);
        job.awaitRows(rows(0, 10));

        assertThat(log.toString())
                .contains(
                        "WARN Planning %s after snapshot %s failed 1 times".formatted(watch.address(), first),
                        "The store is down")
                .doesNotContain(WatchedIO.SECRET);
    }

    @Test
    void aRefusalNamesTheSnapshots() {
        long first = orders.append(0, 5);
        Job job = start(Cluster.withoutRestarts(Cluster.env(1)), source()).awaitRows(rows(0, 5));

        long delete = orders.deleteIds(1);
        job.failure();

        assertThat(log.toString())
                .contains(
                        "WARN Refused to plan %s after snapshot %s: ".formatted(orders.address(), first),
                        "snapshot %s is of kind".formatted(delete));
    }
}
