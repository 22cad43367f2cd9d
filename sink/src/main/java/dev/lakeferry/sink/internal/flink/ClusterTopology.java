package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.ClusterKey;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.apache.flink.streaming.runtime.partitioner.RescalePartitioner;
import org.apache.paimon.options.Options;

/**
 * Lays out the operators that cluster a batch job's rows. Each writer gets one range of the cluster keys, in order.
 *
 * <pre>
 * Encode - Sample = Merge samples = Choose ranges = Sort - Feed
 *       \==========================/
 * </pre>
 */
final class ClusterTopology {
    private ClusterTopology() {}

    static DataStream<WriterInput> cluster(SinkPlan plan, DataStream<WriterInput> rows, int writers) {
        var unused = new ClusterKey(plan.schema());
        Options options = plan.options().toConfiguration();
        int size = (int) Math.min(1_000_000, (long) options.get(StockOptions.SAMPLE_FACTOR) * writers);
        DataStream<WriterInput> sample = SinkTopology.beside(
                        rows,
                        rows.transform(
                                        "Sample",
                                        WriterInput.TYPE,
                                        new ClusterSampleOperator(plan, ClusterSampleOperator.Input.ROWS, size))
                                .uid("sample"))
                .global()
                .transform(
                        "Merge samples",
                        WriterInput.TYPE,
                        new ClusterSampleOperator(plan, ClusterSampleOperator.Input.SAMPLES, size))
                .uid("merge-samples")
                .forceNonParallel();
        // The rows must wait on disk until the sample is drawn, even in a job whose other exchanges are pipelined.
        var stored = new DataStream<>(
                rows.getExecutionEnvironment(),
                new PartitionTransformation<>(
                        rows.getTransformation(), new RescalePartitioner<>(), StreamExchangeMode.BATCH));
        DataStream<WriterInput> ranges = sample.broadcast()
                .connect(stored)
                .transform("Choose ranges", WriterInput.TYPE, new ClusterRangeOperator(plan))
                .uid("choose-ranges")
                .partitionCustom(ClusterRangeOperator.toWriters(), row -> row);
        return options.get(StockOptions.SORT_IN_CLUSTER)
                ? ranges.transform("Sort", WriterInput.TYPE, new ClusterSortOperator(plan))
                        .uid("sort")
                        .forward()
                : ranges;
    }
}
