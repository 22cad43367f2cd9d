package dev.lakeferry.sync.internal.job;

import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage.Gate;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Gives {@link SyncPlanner} the splits of one step, a page at a time, each marked to be read or copied. */
final class SyncStepPlan implements Closeable {
    private final SyncStep step;
    private final SupplierWithException<StepPlan.Part, IOException> parts;
    private final Predicate<FileTask> copied;
    private final Closeable resources;
    private StepPlan.@Nullable Part previous;

    /** Splits, and what must happen to earlier ones first. */
    record Part(List<SyncSplit> splits, Gate gate) {}

    private SyncStepPlan(
            SyncStep step,
            SupplierWithException<StepPlan.Part, IOException> parts,
            Predicate<FileTask> copied,
            Closeable resources) {
        this.step = step;
        this.parts = parts;
        this.copied = copied;
        this.resources = resources;
    }

    /** @param copied the files that the plan keeps whole, each in a split of its own */
    static SyncStepPlan of(SyncStep step, StepPlan plan, Predicate<FileTask> copied) {
        return new SyncStepPlan(step, plan::next, copied, plan);
    }

    /** Splits that another job planned, in any order. */
    static SyncStepPlan given(SyncStep step, List<IcebergSplit> splits) {
        return new SyncStepPlan(step, () -> StepPlan.Part.only(splits), task -> false, () -> {});
    }

    /** Null once all are given. */
    @Nullable
    Part next() throws IOException {
        if (previous != null && previous.last()) {
            return null;
        }
        StepPlan.Part part = parts.get();
        // The step before is in the table, so the first wave waits for nothing.
        Gate gate = previous != null && part.startsWave() ? Gate.CHECKPOINT : Gate.NONE;
        previous = part;
        return new Part(part.splits().stream().map(this::marked).toList(), gate);
    }

    private SyncSplit marked(IcebergSplit split) {
        return new SyncSplit(
                step, split.tasks().stream().anyMatch(copied) ? SyncSplit.Work.COPY : SyncSplit.Work.READ, split);
    }

    @Override
    public void close() throws IOException {
        resources.close();
    }
}
