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
import org.apache.paimon.utils.LazyField;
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
    // Rows are encoded and counted on the task's thread, behind the fetcher.
    private long routedRows;
    private volatile Signal.@Nullable Failed failed;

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
            Batch<StepRecord> work = failed != null || split.files() == null
                    ? null
                    : step.routed() ? nextRows(split.files()) : nextGroup(split.files());
            if (work != null) {
                return work;
            }
        } catch (Exception e) {
            if (table.source().cancelled()) {
                throw new CancellationException();
            }
            failed = Signal.Failed.of(step, e);
        } catch (LinkageError e) {
            failed = Signal.Failed.of(step, FailureClassifier.missingClass(e));
        }
        ended = true;
        boolean unmapped = table.source().sawUnmappedFile();
        var last = new LazyField<>(() -> batch(ending(unmapped)));
        return () -> last.get().next();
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
        int receivers = step.receivers();
        var record = new StepRecord(step.id(), new WriterInput(), 0);
        return new Batch<>() {
            @Override
            public @Nullable StepRecord next() {
                try {
                    RowData row = batch.next();
                    if (row == null) {
                        return null;
                    }
                    record.input = encoder.route(row);
                    record.channel = channels.partition(record.input, receivers);
                    routedRows++;
                    return record;
                } catch (RuntimeException e) {
                    failed = failed == null ? Signal.Failed.of(step, e) : failed;
                    return null;
                }
            }

            @Override
            public void recycle() {
                batch.recycle();
            }
        };
    }

    /** On the task's thread, after the last row. */
    private List<StepRecord> ending(boolean unmapped) {
        Signal.Failed failure = failed;
        if (failure != null) {
            return List.of(result(failure));
        }
        List<StepRecord> records = new ArrayList<>();
        if (split.files() != null) {
            long decoded = step.routed()
                    ? split.files().tasks().stream().mapToLong(FileTask::length).sum()
                    : 0;
            records.add(result(new Signal.Read(routedRows, 0, 0, decoded, unmapped)));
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
