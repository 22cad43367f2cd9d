package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.WatchedIO;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

/** The event-time example of the docs, with readers that go idle between commits. An order's id is its time. */
class IdleReadersTest extends OnFlink {
    private static final int ROWS = 50;

    @Test
    void noRowIsLateWhenACommitWakesIdleReadersAndTheEarliestFileIsSlowToOpen() {
        var probe = new Probe();
        var watch = new WatchedIO.Watch(orders);
        commitFourFiles(0, watch, probe);
        StreamExecutionEnvironment env = Cluster.withoutRestarts(Cluster.env(1));
        var events = source(watch.address())
                .option("watermark-column", "id")
                .option("watermark-column-time-unit", "milliseconds");
        var strategy = WatermarkStrategy.<RowData>noWatermarks()
                .withIdleness(Duration.ofMillis(200))
                .withWatermarkAlignment("lake", Duration.ofHours(1));
        probe.watch(env.fromSource(events.build(), strategy, "events")
                .setParallelism(3)
                .transform("observe", Types.STRING, new Observer()));
        Job job = cluster.submit(env, probe);

        for (int round = 1; round <= 3; round++) {
            String lastWatermark = "watermark " + ((4 * round - 1) * ROWS - 1);
            int rows = 4 * round * ROWS;
            job.await(() -> {
                List<String> seen = probe.inOrder();
                return rows(seen).size() == rows
                        && seen.contains(lastWatermark)
                        && seen.get(seen.size() - 1).equals("idle");
            });
            assertThat(rows(probe.inOrder())).noneMatch(row -> row.startsWith("late"));
            if (round < 3) {
                commitFourFiles(4 * round, watch, probe);
            }
        }
    }

    /** The first of them opens only when the rows of the other three have arrived. */
    private void commitFourFiles(int first, WatchedIO.Watch watch, Probe probe) {
        List<DataFile> files = IntStream.range(first, first + 4)
                .mapToObj(file -> orders.write(orders.range((long) file * ROWS, (file + 1L) * ROWS, "new"))
                        .get(0))
                .toList();
        watch.fail(path -> {
            if (path.equals(files.get(0).location())) {
                Job.waitUntil(() -> rows(probe.inOrder()).size() >= (first + 3) * ROWS, probe::toString);
            }
            return false;
        });
        AppendFiles append = orders.table().newAppend();
        files.forEach(append::appendFile);
        append.commit();
    }

    private static List<String> rows(List<String> seen) {
        return seen.stream().filter(record -> record.contains("row ")).toList();
    }

    /** Tells of each row, each watermark and each time that all readers are idle. */
    private static final class Observer extends AbstractStreamOperator<String>
            implements OneInputStreamOperator<RowData, String> {
        private static final long serialVersionUID = 1L;

        private long watermark = Long.MIN_VALUE;

        @Override
        public void processElement(StreamRecord<RowData> row) {
            tell((row.getTimestamp() <= watermark ? "late row " : "row ") + row.getTimestamp());
        }

        @Override
        public void processWatermark(Watermark mark) {
            watermark = mark.getTimestamp();
            tell("watermark " + watermark);
        }

        @Override
        public void processWatermarkStatus(WatermarkStatus status) {
            tell(status.isIdle() ? "idle" : "active");
        }

        private void tell(String text) {
            output.collect(new StreamRecord<>(text));
        }
    }
}
