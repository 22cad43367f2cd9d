package dev.lakeferry.source.internal.reader;

import dev.lakeferry.source.internal.enumerator.FirstRowEvent;
import dev.lakeferry.source.model.IcebergSplit;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;

/** A reader's watermark: just below the earliest time in the file that it last started, within the enumerator's limit. */
final class FileWatermarks {
    private final SourceReaderContext context;
    private final boolean limited;
    private long limit;
    private long started = IcebergSplit.NO_TIME;
    private long emitted = IcebergSplit.NO_TIME;
    private int spareOutputs;

    FileWatermarks(SourceReaderContext context, boolean limited) {
        this.context = context;
        this.limited = limited;
        this.limit = limited ? IcebergSplit.NO_TIME : Long.MAX_VALUE;
    }

    void raiseLimit(long eventTime) {
        limit = Math.max(limit, eventTime);
    }

    void beforeFirstRow(long eventTime, WatermarkOutput output) {
        output.markActive();
        started = Math.max(started, eventTime);
        if (limited) {
            context.sendSourceEventToCoordinator(new FirstRowEvent(eventTime));
        }
    }

    boolean due() {
        return Math.min(started, limit) > emitted;
    }

    void emit(WatermarkOutput output) {
        emitted = Math.min(started, limit);
        // A watermark of t says that no row at t is still to come.
        output.emitWatermark(new Watermark(emitted - 1));
    }

    /**
     * For a reader with no split. A watermark makes its output active, and Flink's idleness timer, once it has run out,
     * starts again only with a row. So this takes a new output, which has a timer of its own.
     */
    void emitWithNoRow(ReaderOutput<?> output) {
        if (spareOutputs > 0) {
            output.releaseOutputForSplit("watermark-" + spareOutputs);
        }
        spareOutputs++;
        emit(output.createOutputForSplit("watermark-" + spareOutputs));
    }
}
