package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.TestTable;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** An order's id serves as its event time, in milliseconds. */
class EventTimeTest extends OnFlink {
    private static final WatermarkStrategy<RowData> NONE = WatermarkStrategy.noWatermarks();

    private final Probe probe = new Probe();

    @Test
    void filesGoOutInTimeOrderAcrossPagesAndNoRowIsLate() {
        LongStream.of(7, 2, 9, 0, 5, 3, 8, 1, 6, 4, 11, 10).forEach(file -> orders.append(3L * file, 3L * file + 3));
        IcebergSourceBuilder source = timed().bounded();
        source.settings().limits = new PlanLimits(1, 0);

        run(1, source, NONE).finish();

        assertThat(probe.inOrder())
                .filteredOn(record -> !record.startsWith("timer"))
                .isEqualTo(LongStream.range(0, 36).mapToObj(id -> "row " + id).toList());
    }

    @Test
    void timestampColumnGivesEachRowItsTime() {
        orders = TestTable.create(
                folder.resolve("events"),
                new Schema(Types.NestedField.optional(1, "at", Types.TimestampType.withZone())),
                2);
        orders.append(List.of(orders.row(OffsetDateTime.parse("1970-01-01T01:00:02.000999+01:00"))));
        assertThat(run(1, source().option("watermark-column", "AT").bounded(), NONE)
                        .finish())
                .containsExactly("row 2000", "timer 2000");
    }

    @Test
    void readerThatRanOutOfFilesGoesIdleAndHoldsNoWatermarkBack() {
        orders.append(0, 1);
        orders.append(10, 11);
        Job job = run(2, timed(), NONE.withIdleness(Duration.ofMillis(200)))
                .await(() -> probe.sorted().containsAll(List.of("row 0", "row 10")));

        orders.append(100, 101);

        job.await(() -> probe.sorted().contains("timer 10"));
        assertThat(probe.sorted()).doesNotContain("timer 100");
    }

    @Test
    void usersOwnWatermarksSurviveTheEndOfAShortFile() {
        orders.append(0, 3);
        var own = WatermarkStrategy.<RowData>forMonotonousTimestamps()
                .withTimestampAssigner((row, time) -> row.getLong(0));
        run(1, source(), own).await(() -> probe.sorted().contains("timer 1"));
        assertThat(probe.sorted()).doesNotContain("timer 2");
    }

    @Test
    void alignmentHoldsBackAReaderThatIsAheadUntilTheOtherCatchesUp() {
        orders.append(0, 1);
        orders.append(1_000_000, 1_003_000);
        orders.append(2_000_000, 2_000_001);
        TestTable behind = TestTable.orders(folder.resolve("behind"));
        behind.append(10, 11);
        var aligned = NONE.withWatermarkAlignment("all", Duration.ofSeconds(1), Duration.ofMillis(20));
        StreamExecutionEnvironment env = Cluster.env(1);
        probe.slow(true).watch(env.fromSource(timed().build(), aligned, "ahead").map(row -> "" + row.getLong(0)));
        env.fromSource(timed(source(behind.address())).build(), aligned, "behind")
                .map(Object::toString);
        Job job = cluster.submit(env, probe).await(() -> probe.count() > 0);

        job.await(() -> {
            int before = probe.count();
            job.awaitCheckpoint().awaitCheckpoint();
            return probe.count() == before;
        });
        assertThat(probe.count()).isLessThan(3_001);

        probe.slow(false);
        behind.append(2_000_000, 2_000_001);
        job.await(() -> probe.count() == 3_002);
    }

    @Test
    void scalingDownMakesNoRowLate() {
        for (int file = 0; file < 4; file++) {
            orders.append(2_000L * file, 2_000L * file + 2_000);
        }
        StreamExecutionEnvironment env = Cluster.env(4);
        probe.slow(true).watch(Probe.text(env, timed().build(), orders.table().schema()));
        Job job = cluster.submit(env, probe);
        String savepoint = job.await(() -> probe.count() > 0 && job.metric("unassignedSplits") == 0)
                .stop(folder);
        int before = probe.count();

        start(Cluster.env(1), timed(), probe.slow(false), savepoint).awaitRows(orders.rows());

        assertThat(probe.inOrder().subList(before, 8_000).stream()
                        .map(row -> Long.parseLong(row.substring(1, row.indexOf(',')))))
                .isSorted();
    }

    @Test
    void fileWithoutStatisticsIsRefused() {
        orders.writing(FileFormat.AVRO).append(0, 3);
        assertThat(start(timed()).failure()).contains("event time from column 'id'", "has no statistics");
    }

    private IcebergSourceBuilder timed() {
        return timed(source());
    }

    private static IcebergSourceBuilder timed(IcebergSourceBuilder source) {
        return source.option("watermark-column", "id").option("watermark-column-time-unit", "milliseconds");
    }

    private Job run(int parallelism, IcebergSourceBuilder source, WatermarkStrategy<RowData> marks) {
        StreamExecutionEnvironment env = Cluster.env(parallelism);
        probe.watch(
                env.fromSource(source.build(), marks, "table").keyBy(row -> 0).process(new Clock()));
        return cluster.submit(env, probe);
    }

    /** Tells each row's time, whether it is late, and when the watermark has passed it. */
    private static final class Clock extends KeyedProcessFunction<Integer, RowData, String> {
        @Override
        public void processElement(RowData row, Context context, Collector<String> out) {
            boolean late = context.timestamp() <= context.timerService().currentWatermark();
            out.collect((late ? "late " : "row ") + context.timestamp());
            context.timerService().registerEventTimeTimer(context.timestamp());
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<String> out) {
            out.collect("timer " + time);
        }
    }
}
