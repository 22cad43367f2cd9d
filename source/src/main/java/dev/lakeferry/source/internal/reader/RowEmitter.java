package dev.lakeferry.source.internal.reader;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.internal.spec.EventTime;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Converts each row of an {@link IcebergReader} and emits it, with its event time if the source has one. */
final class RowEmitter<T> implements RecordEmitter<TaskBatch, T, SplitProgress> {
    private final MapFunction<RowData, T> converter;
    private final @Nullable EventTime eventTime;
    private final FileWatermarks watermarks;
    private final int timeIndex;
    private final int timePrecision;
    private @Nullable SourceOutput<T> readerOutput;

    RowEmitter(
            MapFunction<RowData, T> converter,
            ReadSpec read,
            @Nullable EventTime eventTime,
            FileWatermarks watermarks) {
        this.watermarks = watermarks;
        this.converter = converter;
        this.eventTime = eventTime;
        this.timeIndex = eventTime == null ? -1 : read.indexOf(eventTime.fieldId());
        LogicalType type = timeIndex < 0 ? null : read.rowType().getTypeAt(timeIndex);
        this.timePrecision = type == null || type instanceof BigIntType ? -1 : LogicalTypeChecks.getPrecision(type);
    }

    /**
     * Rows leave by the reader's own output, not their split's. Flink drops a split's output when the split ends, and
     * with it a watermark that is not yet emitted, and a reader left without one would never count as idle.
     */
    void emitTo(SourceOutput<T> output) {
        readerOutput = output;
    }

    @Override
    public void emitRecord(TaskBatch batch, SourceOutput<T> ofSplit, SplitProgress progress) throws Exception {
        SourceOutput<T> output = requireNonNull(readerOutput);
        RowData row = batch.row();
        if (!progress.started() && progress.eventTime() != IcebergSplit.NO_TIME) {
            watermarks.beforeFirstRow(progress.eventTime(), output);
        }
        if (watermarks.due()) {
            watermarks.emit(output);
        }
        if (eventTime == null || timeIndex < 0 || row.isNullAt(timeIndex)) {
            output.collect(converter.map(row));
        } else {
            long millis = timePrecision < 0
                    ? eventTime.toMillis(row.getLong(timeIndex))
                    : row.getTimestamp(timeIndex, timePrecision).getMillisecond();
            output.collect(converter.map(row), millis);
        }
        progress.emitted(batch.taskIndex(), batch.position());
    }
}
