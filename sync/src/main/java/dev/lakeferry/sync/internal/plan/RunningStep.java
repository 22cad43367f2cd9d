package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncSplit;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.SavedLoad;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.flink.util.SerializedValue;
import org.jspecify.annotations.Nullable;

/** Turns the pages of one step into splits, and cuts them into parts: at a new wave, and whenever a load is due to be saved. */
final class RunningStep implements Closeable {
    private final SyncStep step;
    private final SerializedValue<SyncStep> packed;
    private final StepPages pages;
    private final boolean large;
    private final long totalBytes;
    private final long startedAt = System.nanoTime();
    private StepPages.@Nullable Page page;
    private Signal.@Nullable Action awaited;
    private int splits;
    private boolean saved;
    private boolean allSaved;
    private long savedAt = startedAt;
    private long cursor = StepPlan.START;
    private long skippedBytes;
    private long bytes;

    /** @param totalBytes of the source's files, for the progress of a load; 0 if unknown */
    RunningStep(SyncStep step, StepPages pages, boolean large, long totalBytes) throws IOException {
        this.step = step;
        this.packed = new SerializedValue<>(step);
        this.pages = pages;
        this.large = large;
        this.totalBytes = totalBytes;
        SavedLoad resumed = step.base().saved();
        this.saved = resumed != null;
        if (resumed != null && step.routed()) {
            cursor = resumed.cursor();
            skippedBytes = resumed.bytes();
        }
    }

    SyncStep step() {
        return step;
    }

    long loadBytes() {
        return step.span().load() ? totalBytes : 0;
    }

    /** Whether a part is handed out to its end, and its outcome has yet to come. */
    boolean waits() {
        return awaited != null;
    }

    /** Returns whether that was the last part. */
    boolean partDone() {
        Signal.Action done = requireNonNull(awaited);
        awaited = null;
        savedAt = System.nanoTime();
        return done.endsStep();
    }

    List<SyncSplit> next() throws IOException {
        if (allSaved) {
            return end(Signal.Action.PUBLISH);
        }
        StepPages.Page next = page == null ? pages.next() : page;
        page = next;
        if (next == null) {
            allSaved = saved;
            return end(saved ? Signal.Action.SAVE : Signal.Action.COMMIT);
        }
        if (splits > 0 && next.startsWave()) {
            return end(Signal.Action.WAVE);
        }
        if (splits > 0
                && step.span().load()
                && System.nanoTime() - savedAt
                        > step.sync().request().policy().saveInterval().toNanos()) {
            saved = true;
            return end(Signal.Action.SAVE);
        }
        page = null;
        splits += next.pieces().size();
        cursor = next.cursor();
        bytes += next.bytes();
        skippedBytes += next.skippedBytes();
        return next.pieces().stream()
                .map(piece -> new SyncSplit(
                        new SyncSplit.Work(
                                step.settings(),
                                large || StepSlots.isLarge(bytes),
                                piece.groups(),
                                piece.dropped(),
                                null),
                        packed,
                        piece.files()))
                .toList();
    }

    /** Tells every task to forget the step. */
    SyncSplit abort() {
        return new SyncSplit(new SyncSplit.Work(step.settings(), false, List.of(), List.of(), null), null, null);
    }

    /** By the bytes that are handed out, which the readers are only a few splits behind. */
    TableProgress progress(@Nullable Long at) {
        boolean load = step.span().load();
        long done = Math.min(totalBytes, skippedBytes + bytes);
        Double share = load && totalBytes > 0 ? Double.valueOf((double) done / totalBytes) : null;
        Duration left = share == null || bytes == 0
                ? null
                : Duration.ofSeconds(Math.round(
                        (System.nanoTime() - startedAt) / 1e9 * (double) (totalBytes - done) / (double) bytes));
        return new TableProgress(
                step.settings().table(),
                load ? TableProgress.State.LOADING : TableProgress.State.SYNCING,
                at,
                null,
                null,
                share,
                left);
    }

    private List<SyncSplit> end(Signal.Action action) {
        var end = new Signal.EndOfPart(action, splits + 1, cursor, skippedBytes + bytes);
        splits = 0;
        awaited = action;
        return List.of(new SyncSplit(
                new SyncSplit.Work(step.settings(), large || StepSlots.isLarge(bytes), List.of(), List.of(), end),
                packed,
                null));
    }

    @Override
    public void close() throws IOException {
        pages.close();
    }
}
