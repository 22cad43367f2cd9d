package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.internal.before.FileMerger;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.sink.CommitMessage;

/**
 * Runs a {@link FileMerger} between the writers and {@link PreCommitOperator}. It has no state: it hands on all its files
 * before a checkpoint passes, so no checkpoint names a file that it deletes.
 */
@SuppressWarnings("NullAway.Init") // Set in open().
final class MergeFilesOperator extends TableOperator<CommittableMessage<WriteResult>, CommittableMessage<WriteResult>>
        implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private transient FileMerger merger;
    private transient Map<BinaryRow, List<WriteResult>> byPartition;

    MergeFilesOperator(SinkPlan plan) {
        super(plan);
    }

    /**
     * Gives the files that are to be merged the same number. A partition's changelog stays together, and so in order. Its
     * data files are spread, by runs of as many writers as it takes to fill a file, so that one task need not rewrite all.
     */
    static KeySelector<CommittableMessage<WriteResult>, Integer> groups(SinkPlan plan) {
        boolean spread = plan.schema().primaryKeys().isEmpty();
        long target = plan.options().targetFileSize(false);
        return message -> {
            if (!(message instanceof CommittableWithLineage<WriteResult> written)) {
                return 0;
            }
            CommitMessage files = written.getCommittable().message();
            long writers = Long.highestOneBit(Math.max(2, target / Math.max(1, Commits.bytes(List.of(files)))));
            return files.partition().hashCode() + (spread ? (int) (written.getSubtaskId() / writers) : 0);
        };
    }

    @Override
    public void open() throws Exception {
        merger = FileMerger.of(table().table(), spillFolders());
        byPartition = new LinkedHashMap<>();
    }

    @Override
    public void processElement(StreamRecord<CommittableMessage<WriteResult>> element) {
        if (element.getValue() instanceof CommittableWithLineage<WriteResult> written) {
            WriteResult result = written.getCommittable();
            byPartition
                    .computeIfAbsent(result.message().partition(), unused -> new ArrayList<>())
                    .add(result);
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        merge(checkpointId);
    }

    @Override
    public void endInput() throws Exception {
        merge(Long.MAX_VALUE);
    }

    /** The old files go last, since a batch task that fails is given the same ones again. */
    private void merge(long checkpointId) throws Exception {
        List<Path> replaced = new ArrayList<>();
        List<WriteResult> merged = new ArrayList<>();
        try {
            for (var partition : byPartition.entrySet()) {
                merged.addAll(merger.merge(partition.getKey(), partition.getValue(), replaced::add));
            }
        } catch (Exception e) {
            throw plan.failure("merge new files of", e);
        }
        byPartition.clear();
        int task = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        merged.forEach(
                result -> output.collect(new StreamRecord<>(new CommittableWithLineage<>(result, checkpointId, task))));
        replaced.forEach(table().table().fileIO()::deleteQuietly);
    }
}
