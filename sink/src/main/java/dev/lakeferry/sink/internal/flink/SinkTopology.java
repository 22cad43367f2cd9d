package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.ClusterKey;
import dev.lakeferry.sink.internal.before.FileMerger;
import dev.lakeferry.sink.internal.before.LocalMerge;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.CommittableWire;
import dev.lakeferry.sink.internal.state.SinkStates;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.SinkTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.SerializableFunction;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.utils.MathUtils;

/**
 * Lays out the operators around the writer and the committer, when Flink asks {@code PaimonSink} for them:
 *
 * <pre>
 * Encode [- Merge rows] = [Assign buckets =] Feed - Writer = [Merge files =] Pre-commit = Committer
 * </pre>
 *
 * <p>A double line is a shuffle. A batch job may have a {@link ClusterTopology} before Feed.
 *
 * <p>Nothing follows the committer. Flink drops what it forwards after the end of input, so a global committer placed
 * there would lose the last commit.
 */
@Internal
public final class SinkTopology {

    private SinkTopology() {}

    /** Checks the job, the stream and the table against each other. */
    public static SinkPlan plan(SinkSettings settings, DataStream<?> input) {
        requireSupported(settings, input.getExecutionEnvironment());
        try {
            SinkPlan plan = SinkPlan.resolve(
                    settings, rowType(settings, input), isCheckpointed(input.getExecutionEnvironment()));
            requireKnownMode(plan, input.getExecutionEnvironment());
            var unused = new RowRouter(plan.rowType(), plan.schema());
            return plan;
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    @SuppressWarnings("unchecked") // See PaimonWriter: Sink V2 cannot say that this topology changes the type.
    public static <T> DataStream<T> beforeWriter(
            Sink<T> sink, SinkPlan plan, DataStream<T> input, SerializableFunction<T, RowData> converter) {
        int writers = Math.max(
                1, configure(sink, plan, input.getExecutionEnvironment()).getParallelism());
        boolean batch = isBatch(input.getExecutionEnvironment());
        Placement placement = plan.placement(batch, writers);
        var encoded = input.map(new Encode<>(plan, placement, converter), WriterInput.TYPE)
                .name("Encode");
        // Savepoints know it by its generated id, and Flink will not chain a finished source to an operator that is
        // new.
        if (!input.getExecutionEnvironment().getConfiguration().get(PipelineOptions.AUTO_GENERATE_UIDS)) {
            encoded.uid("encode");
        }
        DataStream<WriterInput> rows = beside(input, encoded);
        if (LocalMerge.isOn(plan.schema())) {
            rows = beside(
                    rows,
                    rows.transform("Merge rows", WriterInput.TYPE, new LocalMergeOperator(plan, placement))
                            .uid("merge-rows"));
        }
        boolean assigned = KeyAssigner.isNeeded(RowRouter.mode(plan.schema()));
        if (assigned) {
            rows = assignBuckets(plan, rows, writers);
        }
        if (batch && ClusterKey.isOn(plan.schema())) {
            rows = ClusterTopology.cluster(plan, rows, writers);
        } else if (RowRouter.needsShuffle(plan.schema())) {
            rows = rows.partitionCustom(RowRouter.toWriters(), row -> row);
        }
        var withContext = rows.transform(
                        "Feed", WriterInput.TYPE, new WriterContextOperator(plan, placement, !assigned))
                .uid(assigned ? SinkStates.WRITER_CONTEXT : SinkStates.GATE);
        return (DataStream<T>) chained(withContext).forward();
    }

    /** Chains an operator to its input, at the input's parallelism. */
    static <T> DataStream<T> beside(DataStream<?> input, DataStream<T> operator) {
        operator.getTransformation()
                .setParallelism(
                        input.getParallelism(), input.getTransformation().isParallelismConfigured());
        return chained(operator);
    }

    /** Flink 1.20 starts a new chain at an operator that does not say otherwise. */
    private static <T> DataStream<T> chained(DataStream<T> operator) {
        ((PhysicalTransformation<?>) operator.getTransformation()).setChainingStrategy(ChainingStrategy.ALWAYS);
        return operator;
    }

    private static boolean isCheckpointed(StreamExecutionEnvironment env) {
        return env.getCheckpointConfig().isCheckpointingEnabled() && !isBatch(env);
    }

    private static boolean isBatch(StreamExecutionEnvironment env) {
        return env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
    }

    public static DataStream<CommittableMessage<Committable>> beforeCommitter(
            SinkPlan plan, DataStream<CommittableMessage<WriteResult>> written) {
        boolean checkpointed = isCheckpointed(written.getExecutionEnvironment());
        var files = FileMerger.isOn(plan.schema())
                ? written.partitionCustom((Partitioner<Integer>) Math::floorMod, MergeFilesOperator.groups(plan))
                        .transform("Merge files", written.getType(), new MergeFilesOperator(plan))
                        .uid("merge-files")
                : written;
        return files.global()
                .transform(
                        "Pre-commit",
                        CommittableMessageTypeInfo.of(CommittableWire::new),
                        new PreCommitOperator(plan, checkpointed, Math.max(1, written.getParallelism())))
                .uid(SinkStates.PRE_COMMIT)
                .forceNonParallel()
                .global();
    }

    /** Its parallelism is fixed here: the batch scheduler would otherwise merge channels that must stay apart. */
    private static SingleOutputStreamOperator<WriterInput> assignBuckets(
            SinkPlan plan, DataStream<WriterInput> rows, int writers) {

        Integer assigners = plan.options().dynamicBucketAssignerParallelism();
        if (RowRouter.mode(plan.schema()) == BucketMode.KEY_DYNAMIC) {
            // Each assigner fills a bucket of its own.
            assigners = MathUtils.max(assigners, plan.options().dynamicBucketInitialBuckets());
        }
        return rows.partitionCustom(RowRouter.toNextTask(plan.schema()), row -> row)
                .transform("Assign buckets", WriterInput.TYPE, new BucketAssignerOperator(plan))
                .uid(SinkStates.GATE)
                .setParallelism(assigners == null ? writers : assigners);
    }

    /** Gives the sink the table's parallelism and a uid, unless the user has. Its operators' uids derive from that. */
    private static Transformation<?> configure(Sink<?> sink, SinkPlan plan, StreamExecutionEnvironment env) {
        List<Transformation<?>> uses = env.getTransformations().stream()
                .filter(transformation -> transformation instanceof SinkTransformation<?, ?> candidate
                        && sink.equals(candidate.getSink()))
                .toList();
        if (uses.size() != 1) {
            throw new IllegalArgumentException(
                    "Cannot use one sink for %s in %s places of a job. Build a sink for each call of sinkTo, or union the streams."
                            .formatted(plan.settings().table(), uses.size()));
        }
        Transformation<?> transformation = uses.get(0);
        String parallelism = plan.schema().options().get(TableSupport.PARALLELISM.key());
        if (parallelism != null && !transformation.isParallelismConfigured()) {
            transformation.setParallelism(Integer.parseInt(parallelism.strip()));
        }
        if (transformation.getUid() == null) {
            Set<String> taken = env.getTransformations().stream()
                    .map(Transformation::getUid)
                    .collect(Collectors.toSet());
            String first = "paimon-sink " + plan.tableName();
            String uid = first;
            for (int n = 2; taken.contains(uid); n++) {
                uid = first + " " + n;
            }
            transformation.setUid(uid);
        }
        return transformation;
    }

    private static RowType rowType(SinkSettings settings, DataStream<?> input) {
        if (settings.rowType() != null) {
            return settings.rowType();
        }
        if (input.getType() instanceof DataTypeQueryable typed
                && typed.getDataType().getLogicalType() instanceof RowType rowType) {
            return rowType;
        }
        throw new IllegalArgumentException(
                "Cannot tell the columns of a stream of %s. Give it an InternalTypeInfo, or pass its row type to PaimonSink.forTable."
                        .formatted(input.getType()));
    }

    private static void requireSupported(SinkSettings settings, StreamExecutionEnvironment env) {
        if (isBatch(env)) {
            return;
        }
        if (settings.overwrite() != null) {
            throw new IllegalArgumentException(
                    "Cannot overwrite %s from a streaming job. Set execution.runtime-mode to BATCH."
                            .formatted(settings.table()));
        }
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        if (checkpoints.isUnalignedCheckpointsEnabled()) {
            throw new IllegalArgumentException(
                    "Cannot write %s with unaligned checkpoints. Set execution.checkpointing.unaligned.enabled to false."
                            .formatted(settings.table()));
        }
        if (checkpoints.isCheckpointingEnabled()
                && checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE) {
            throw new IllegalArgumentException(
                    "Cannot write %s with at-least-once checkpoints. Set execution.checkpointing.mode to EXACTLY_ONCE."
                            .formatted(settings.table()));
        }
    }

    /** Flink settles the mode only after the sink has laid out its operators. */
    private static void requireKnownMode(SinkPlan plan, StreamExecutionEnvironment env) {
        boolean depends = ClusterKey.isOn(plan.schema())
                || RowRouter.mode(plan.schema()) == BucketMode.POSTPONE_MODE
                || plan.options().toConfiguration().get(CoreOptions.PARTITION_MARK_DONE_WHEN_END_INPUT);
        if (depends && env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.AUTOMATIC) {
            throw new IllegalArgumentException(
                    "Cannot write %s in the mode AUTOMATIC: its clustering, postponed buckets or done marks differ in a batch job. Set execution.runtime-mode to BATCH or STREAMING."
                            .formatted(plan.settings().table()));
        }
    }

    /** Encodes each row once, next to its producer. From here on only bytes are shuffled. */
    @SuppressWarnings("NullAway.Init") // Set in open().
    private static final class Encode<T> extends RichMapFunction<T, WriterInput> {
        private static final long serialVersionUID = 1L;

        private final SinkPlan plan;
        private final Placement placement;
        private final SerializableFunction<T, RowData> converter;
        private transient RowRouter router;

        Encode(SinkPlan plan, Placement placement, SerializableFunction<T, RowData> converter) {
            this.placement = placement;
            this.plan = plan;
            this.converter = converter;
        }

        @Override
        public void open(OpenContext context) {
            router = new RowRouter(plan.rowType(), plan.schema(), placement);
        }

        @Override
        public WriterInput map(T value) {
            RowData converted = converter.apply(value);
            if (converted == null) {
                throw new Refusal(
                        "Cannot write to %s: the converter gave null. Filter such records out before the sink."
                                .formatted(plan.settings().table()));
            }
            return router.route(converted);
        }
    }
}
