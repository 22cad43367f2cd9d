package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.Metric;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.table.data.RowData;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PaimonSinkTest extends SinkTestBase {

    @Test
    void anyTypeIsWrittenThroughAConverterToANewTable() throws Exception {
        PaimonTable table = PaimonTable.inCatalog(Map.of("warehouse", folder.toString()), "shop.orders");
        var env = env(2, "");
        env.fromData(Types.STRING, "a,1,1", "b,2,2", "a,1,3")
                .sinkTo(PaimonSink.forTable(table, Rows.TYPE, Rows::row)
                        .createIfMissing(List.of("p", "k"), List.of("p"))
                        .option("bucket", "2")
                        .build());

        env.execute();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,3", "b,2,2");
        assertThat(PaimonTables.load(folder.resolve("shop.db/orders")).options())
                .containsEntry("bucket", "2");
    }

    @Test
    void oneJobHoldsSeveralSinksEvenForOneTable() throws Exception {
        PaimonTable keyed = Rows.create(folder.resolve("other/t"), "primary-key=k");
        PaimonTable appended = create("");
        String settings = "";
        for (String row : List.of("a,1,1", "a,1,2")) {
            var env = env(2, settings);
            var rows = feed.stream(env);
            List.of(keyed, appended, appended)
                    .forEach(table -> rows.sinkTo(PaimonSink.forTable(table).build()));
            feed.add(row);
            settings = from(new Job(feed, env.executeAsync()).stop(false));
        }

        assertThat(Rows.read(keyed)).containsExactly("a,1,2");
        assertThat(Rows.read(appended)).containsExactlyInAnyOrder("a,1,1", "a,1,1", "a,1,2", "a,1,2");
    }

    @Test
    void aColumnAddedWhileTheJobRunsDoesNotStopIt() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1");
        Job job = start(table).settle();
        table.engineAccess().alter(List.of(SchemaChange.addColumn("extra", DataTypes.INT())));
        feed.add("a,1,1");
        feed.crash();
        job.finish();

        assertThat(Rows.read(table)).containsExactly("a,1,1");
    }

    @Test
    void theSinkHasItsOwnParallelismAndStableUids() {
        PaimonTable table = create("primary-key=k sink.parallelism=3 dynamic-bucket.assigner-parallelism=4");
        var env = env(2, "");
        var rows = feed.stream(env);
        rows.sinkTo(PaimonSink.forTable(table).build()).uid("a");
        rows.sinkTo(PaimonSink.forTable(table).build()).uid("b").setParallelism(5);

        List<String> operators = env.getStreamGraph().getStreamNodes().stream()
                .filter(node -> node.getTransformationUID() != null)
                .map(node -> node.getTransformationUID() + " x" + node.getParallelism())
                .toList();

        assertThat(operators)
                .contains("a: gate x4", "a: feeder x3", "a x3", "a: pre-commit x1", "Sink Committer: a x3", "b x5");
    }

    @Test
    void lineageNamesTheTable() {
        PaimonTable table = create("");

        StreamGraph graph = graph(PaimonSink.forTable(table), "");

        assertThat(graph.getLineageGraph().sinks())
                .flatMap(sink -> sink.datasets())
                .map(LineageDataset::name)
                .containsExactly(tableFolder().toString());
    }

    @Test
    void metricsCountRowsBytesCommitsAndTheBacklog() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1");
        Job job = start(table, 1, "");
        feed.add("a,1 a,2");
        job.checkpoint();
        feed.add("a,3");
        job.checkpoint();

        await(() -> metric(job, "successfulCommittables") == 2);

        assertThat(metric(job, "numRecordsSend")).isEqualTo(3);
        assertThat(metric(job, "compactionBacklog")).isEqualTo(2);
        assertThat(metric(job, "numBytesSend")).isPositive();
        assertThat(metric(job, "lastCommitMillis")).isPositive();
        assertThat(metric(job, "paimon.table.t.commit.lastDeltaRecordsAppended"))
                .isEqualTo(1);
        assertThat(metric(job, "paimon.table.t.compaction.maxLevel0FileCount")).isEqualTo(2);
        assertThat(metric(job, "paimon.table.t.writerBuffer.numWriters")).isEqualTo(1);
        assertThat(metric(job, "paimon.table.t.writerBuffer.totalWriteBufferSizeByte"))
                .isEqualTo(256 << 20);
        assertThat(metric(job, "sink.numRecordsOut")).isEqualTo(3);
        assertThat(metrics.findMetric(job.client.getJobID(), "paimon.table.t.commit.commitDuration$")
                        .orElseThrow())
                .isInstanceOfSatisfying(
                        Histogram.class, times -> assertThat(times.getCount()).isEqualTo(2));
        job.cancel();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            commit.custom-listeners=mine                | commit.custom-listeners=mine
            log.system=KAFKA                            | log.system=KAFKA
            precommit-compact=yes                       | 'yes' for key 'precommit-compact'
            partition=p partition.idle-time-to-done=day | 'day' for key 'partition.idle-time-to-done'
            partition.mark-done-action.mode=event-time  | Give process-time or watermark
            partition.end-input-to-done=ja              | 'ja' for key 'partition.end-input-to-done'
            partition.idle-time-to-report-statistic=x   | 'x' for key 'partition.idle-time-to-report-statistic'
            cross-partition-upsert.index-ttl=soon       | 'soon' for key 'cross-partition-upsert.index-ttl'
            cross-partition-upsert.index-ttl=0s         | keep keys for ever
            clustering.strategy=spiral                  | Give auto, order, zorder or hilbert
            lakeferry.fast-paths=off                    | Give true or false
            sink.parallelism=many                       | sink.parallelism=many
            """)
    void aTableWhoseBehaviourTheSinkLacksIsRefusedByName(String options, String message) throws Exception {
        PaimonTable table = createUnchecked(options);

        assertThatThrownBy(() -> graph(PaimonSink.forTable(table), "")).hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            partition.mark-done-action=sucess-file    | The nearest is 'success-file'
            partition.mark-done-action=http-report    | partition.mark-done-action.http.url
            partition.mark-done-action=done-partition | without metastore
            partition.mark-done-action=custom         | partition.mark-done-action.custom.class
            partition.timestamp-formatter=yyyy-bb     | partition.timestamp-formatter=yyyy-bb
            """)
    void aMarkThatCouldNeverBeMadeIsRefusedWhenTheJobIsBuilt(String option, String message) throws Exception {
        PaimonTable table = createUnchecked("partition=p partition.idle-time-to-done=1h " + option);

        assertThatThrownBy(() -> graph(PaimonSink.forTable(table), "")).hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "primary-key=k partition=p local-merge-buffer-size=1mb changelog-producer=input precommit-compact=true",
                "clustering.columns=v"
            })
    void everyOperatorHasAUidWhereTheJobForbidsGeneratedOnes(String options) {
        var env = env(
                2, "pipeline.auto-generate-uids=false execution.checkpointing.interval= execution.runtime-mode=BATCH");
        env.fromData(Rows.parse("a,1"), Rows.TYPE_INFO)
                .uid("rows")
                .sinkTo(PaimonSink.forTable(create(options)).build());

        assertThat(env.getStreamGraph().getStreamNodes())
                .extracting(StreamNode::getTransformationUID)
                .hasSizeGreaterThan(7)
                .doesNotContainNull();
    }

    @Test
    void aRefusedOptionCanBeDisregardedByName() throws Exception {
        PaimonTable table = createUnchecked("commit.custom-listeners=mine chain-table.enabled=false");

        batch(PaimonSink.forTable(table).option("commit.custom-listeners", ""), "a,1");

        assertThat(Rows.read(table)).containsExactly("a,1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            execution.checkpointing.unaligned.enabled=true | unaligned checkpoints
            execution.checkpointing.mode=AT_LEAST_ONCE     | at-least-once checkpoints
            """)
    void checkpointsThatAreNotExactAreRefused(String settings, String message) {
        assertThatThrownBy(() -> graph(PaimonSink.forTable(create("")), settings))
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"clustering.columns=v", "primary-key=k bucket=-2", "partition=p partition.end-input-to-done=true"
            })
    void aTableThatABatchJobWritesDifferentlyNeedsAKnownMode(String options) {
        assertThatThrownBy(() -> graph(PaimonSink.forTable(create(options)), "execution.runtime-mode=AUTOMATIC"))
                .hasMessageContaining("BATCH or STREAMING");
    }

    @Test
    void aStreamThatDoesNotFitIsRefusedWithTheColumn() {
        Schema narrow = Schema.newBuilder()
                .column("p", DataTypes.STRING())
                .column("k", DataTypes.INT())
                .column("v", DataTypes.INT())
                .column("s", DataTypes.STRING())
                .build();

        assertThatThrownBy(() -> graph(PaimonSink.forTable(PaimonTables.create(tableFolder(), narrow)), ""))
                .hasMessageContaining("column 'v'");
    }

    @Test
    void mistakesInTheBuilderAreNamed() {
        PaimonTable table = create("primary-key=p,k partition=p bucket=2");
        PaimonTable missing = PaimonTable.at(folder.resolve("missing").toString());
        String batch = "execution.runtime-mode=BATCH";

        assertThatThrownBy(() -> PaimonSink.forTable(table).option("write-onyl", "true"))
                .hasMessageContaining("The nearest is 'write-only'");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(table).option("bucket", "3"), ""))
                .hasMessageContaining("the table has bucket=2");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(table).overwriteTable(), ""))
                .hasMessageContaining("from a streaming job");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(table).overwritePartitions(Map.of("q", "a")), batch))
                .hasMessageContaining("'q' as a partition column");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(table).createIfMissing(List.of("k"), List.of()), ""))
                .hasMessageContaining("it exists with [p, k] and [p]");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(missing), "")).hasMessageContaining("holds no schema");
        assertThatThrownBy(() -> graph(PaimonSink.forTable(missing).createIfMissing(List.of("K"), List.of()), ""))
                .hasMessageContaining("The nearest is 'k'");
        assertThat(folder.resolve("missing")).doesNotExist();
    }

    @Test
    void oneSinkObjectCannotServeTwoStreams() {
        var sink = PaimonSink.forTable(create("")).build();
        var env = env(1, "");
        var rows = feed.stream(env);
        rows.sinkTo(sink);
        rows.filter(row -> true).sinkTo(sink);

        assertThatThrownBy(env::getStreamGraph).hasMessageContaining("Build a sink for each call of sinkTo");
    }

    private PaimonTable createUnchecked(String options) throws Exception {
        var path = new org.apache.paimon.fs.Path(tableFolder().toString());
        new FileSystemSchemaManager(LocalFileIO.create(), path).createTable(Rows.schema(options));
        return PaimonTable.at(path.toString());
    }

    private StreamGraph graph(PaimonSink.Builder<RowData> sink, String settings) {
        var env = env(2, settings);
        env.fromData(Rows.parse("a,1"), Rows.TYPE_INFO).sinkTo(sink.build());
        return env.getStreamGraph();
    }

    private static long metric(Job job, String name) {
        Metric metric =
                metrics.findMetric(job.client.getJobID(), "\\." + name + "$").orElseThrow();
        return metric instanceof Counter counter
                ? counter.getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue();
    }
}
