package dev.lakeferry.source.internal.reader;

import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.IcebergSplit.Resume;
import java.util.function.ToLongFunction;

/** How far a split's rows were emitted. It moves as each row leaves, not as it is fetched. */
final class SplitProgress {
    private final IcebergSplit split;
    private volatile int task = -1;
    private long lastPosition;

    SplitProgress(IcebergSplit split) {
        this.split = split;
    }

    boolean started() {
        return task >= 0;
    }

    long eventTime() {
        return split.eventTime();
    }

    void emitted(int taskIndex, long position) {
        if (task != taskIndex) {
            task = taskIndex;
        }
        lastPosition = position;
    }

    IcebergSplit toSplit() {
        return started() ? split.resumingAt(new Resume(task, lastPosition + 1, 0)) : split;
    }

    /** A sum over the files that are not finished. Any thread may call it. */
    long pending(ToLongFunction<FileTask> measure) {
        return toSplit().remaining().stream().mapToLong(measure).sum();
    }
}
