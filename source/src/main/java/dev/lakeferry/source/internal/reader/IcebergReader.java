package dev.lakeferry.source.internal.reader;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.RequestingReader;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.source.internal.enumerator.WatermarkLimitEvent;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;

/**
 * The Flink reader of {@code IcebergSource}. It adds checkpointed progress, watermarks and metrics to the engine's
 * reader.
 */
@Internal
@SuppressWarnings("try") // SourceReader declares close() so.
public final class IcebergReader<T> extends RequestingReader<TaskBatch, T, IcebergSplit, SplitProgress> {
    private final Set<SplitProgress> held = ConcurrentHashMap.newKeySet();
    private final Counter bytesIn;
    private final RowEmitter<T> emitter;
    private final FileWatermarks watermarks;

    public static <T> IcebergReader<T> of(
            SourceReaderContext context, SourceSpec spec, MapFunction<RowData, T> converter) {
        var watermarks = new FileWatermarks(context, spec.limitsWatermarks(context.currentParallelism()));
        var emitter =
                new RowEmitter<>(converter, spec.read(), spec.splitSettings().eventTime(), watermarks);
        return new IcebergReader<>(context, spec, emitter, watermarks, new IcebergSplitReader(spec.address()));
    }

    private IcebergReader(
            SourceReaderContext context,
            SourceSpec spec,
            RowEmitter<T> emitter,
            FileWatermarks watermarks,
            IcebergSplitReader splitReader) {
        super(
                context,
                splitReader,
                split -> SplitBatches.of(splitReader.open(checked(split, spec.read()), spec.read()), batch -> batch),
                emitter);
        this.emitter = emitter;
        this.watermarks = watermarks;
        bytesIn = context.metricGroup().getIOMetricGroup().getNumBytesInCounter();
        context.metricGroup().setPendingRecordsGauge(() -> pending(FileTask::estimatedRows));
        context.metricGroup().setPendingBytesGauge(() -> pending(FileTask::length));
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        emitter.emitTo(output);
        InputStatus status = super.pollNext(output);
        if (watermarks.due() && getNumberOfCurrentlyAssignedSplits() == 0) {
            watermarks.emitWithNoRow(output);
        }
        return status;
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof WatermarkLimitEvent limit) {
            watermarks.raiseLimit(limit.eventTime());
            // Wakes a reader that holds no split.
            splitFetcherManager.getQueue().notifyAvailable();
        }
    }

    /** After a rescale, a reader may be given the splits of several, in any order. */
    @Override
    public void addSplits(List<IcebergSplit> splits) {
        super.addSplits(splits.stream().sorted(IcebergSplit.BY_EVENT_TIME).toList());
    }

    /** A restored split may come from a job that read in another change mode. */
    private static IcebergSplit checked(IcebergSplit split, ReadSpec read) {
        for (FileTask task : split.remaining()) {
            boolean needsKey = split.joined() || task.side() == FileTask.Side.REMOVED_KEYS;
            if ((needsKey && read.mode() != ChangeMode.UPSERTS)
                    || (task.side().removes() && read.mode() == ChangeMode.APPENDS)) {
                throw new Refusal(
                        "Cannot restore this source as %s: its state is in the middle of changes of another form. Restore it as it was, and change the form from a savepoint taken once it has caught up."
                                .formatted(read.mode().name().toLowerCase(Locale.ROOT)));
            }
        }
        return split;
    }

    private long pending(ToLongFunction<FileTask> measure) {
        return held.stream().mapToLong(progress -> progress.pending(measure)).sum();
    }

    @Override
    protected SplitProgress initializedState(IcebergSplit split) {
        var progress = new SplitProgress(split);
        held.add(progress);
        return progress;
    }

    @Override
    protected IcebergSplit toSplitType(String splitId, SplitProgress progress) {
        return progress.toSplit();
    }

    @Override
    protected void onSplitFinished(Map<String, SplitProgress> finished) {
        for (SplitProgress progress : finished.values()) {
            held.remove(progress);
            bytesIn.inc(progress.toSplit().tasks().stream()
                    .mapToLong(FileTask::length)
                    .sum());
        }
        super.onSplitFinished(finished);
    }
}
