package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.sync.internal.lineage.FileChanges;
import dev.lakeferry.sync.internal.lineage.GroupTask;
import dev.lakeferry.sync.internal.lineage.GroupWriter;
import dev.lakeferry.sync.internal.plan.FailureClassifier;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncSplit;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The records of one split: the step if the reader is new to it, then its routed rows or its written groups, then {@link
 * Signal.Done}. A failure ends the split with a signal too, so that it stops only this table.
 */
final class SplitRun implements SplitBatches<StepRecord> {
    private final SyncSplit split;
    private final ReaderTable table;
    private final SyncStep step;
    private final Iterator<GroupTask> groups;
    private boolean begins;
    private @Nullable SplitBatches<RowData> rows;
    private int nextFile;
    private boolean ended;
    private long routedRows;

    SplitRun(SyncSplit split, ReaderTable table, boolean begins) {
        this.split = split;
        this.table = table;
        this.step = table.step();
        this.groups = split.work().groups().iterator();
        this.begins = begins;
    }

    static Batch<StepRecord> batch(List<StepRecord> records) {
        Iterator<StepRecord> each = records.iterator();
        return () -> each.hasNext() ? each.next() : null;
    }

    @Override
    public @Nullable Batch<StepRecord> next() {
        if (ended) {
            return null;
        }
        if (begins) {
            begins = false;
            return batch(StepRecord.to(step.receivers(), step.id(), step));
        }
        try {
            Batch<StepRecord> work =
                    split.files() == null ? null : step.routed() ? nextRows(split.files()) : nextGroup(split.files());
            return work != null ? work : end(ending());
        } catch (Exception e) {
            if (table.source().cancelled()) {
                throw new CancellationException();
            }
            return end(List.of(result(Signal.Failed.of(step, e))));
        } catch (LinkageError e) {
            return end(List.of(result(Signal.Failed.of(step, FailureClassifier.missingClass(e)))));
        }
    }

    private Batch<StepRecord> end(List<StepRecord> last) {
        ended = true;
        return batch(last);
    }

    private @Nullable Batch<StepRecord> nextGroup(IcebergSplit files) throws Exception {
        if (!groups.hasNext()) {
            return null;
        }
        GroupTask group = groups.next();
        int first = nextFile;
        nextFile += group.list().sources().size();
        GroupWriter.Result result =
                table.groups().run(group, files.withTasks(files.tasks().subList(first, nextFile)));
        long rows = step.kind() == SyncStep.Kind.COMPACTION ? 0 : result.rows();
        return batch(List.of(
                result(result.changes()),
                result(new Signal.Read(
                        rows, Long.signum(result.copiedBytes()), result.copiedBytes(), result.decodedBytes(), false))));
    }

    private @Nullable Batch<StepRecord> nextRows(IcebergSplit files) throws IOException {
        if (rows == null) {
            rows = table.source().rows(files, step.read());
        }
        Batch<RowData> batch = rows.next();
        if (batch == null) {
            return null;
        }
        TargetEncoder encoder = table.encoder();
        Partitioner<WriterInput> channels = RowRouter.toNextTask(step.schema());
        var filling = new RowBlock[step.receivers()];
        List<StepRecord> records = new ArrayList<>();
        encoder.encode(batch, row -> {
            WriterInput input = encoder.route(row);
            int channel = channels.partition(input, filling.length);
            if (filling[channel] == null || !filling[channel].hasRoomFor(input)) {
                filling[channel] = new RowBlock(input, filling[channel] == null);
                records.add(new StepRecord(step.id(), filling[channel], channel));
            }
            filling[channel].add(input);
            routedRows++;
        });
        return batch(records);
    }

    private List<StepRecord> ending() {
        List<StepRecord> records = new ArrayList<>();
        if (split.files() != null) {
            long decoded = step.routed()
                    ? split.files().tasks().stream().mapToLong(FileTask::length).sum()
                    : 0;
            records.add(result(
                    new Signal.Read(routedRows, 0, 0, decoded, table.source().sawUnmappedFile())));
        }
        if (!split.work().dropped().isEmpty()) {
            records.add(result(new FileChanges().drop(split.work().dropped())));
        }
        records.addAll(StepRecord.to(
                step.receivers(), step.id(), new Signal.Done(split.work().end())));
        return records;
    }

    /** For the committer, by way of one task. */
    private StepRecord result(Serializable signal) {
        return StepRecord.to(1, step.id(), signal).get(0);
    }

    @Override
    public void close() throws IOException {
        if (rows != null) {
            rows.close();
        }
    }
}
