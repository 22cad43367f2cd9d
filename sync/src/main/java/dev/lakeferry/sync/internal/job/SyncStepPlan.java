package dev.lakeferry.sync.internal.job;

import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.internal.plan.ChangePages;
import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.SplitPacker;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage.Gate;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/** The splits of one step, a page at a time. */
interface SyncStepPlan extends Closeable {

    /** Splits, and what must happen to earlier ones first. */
    record Part(List<SyncSplit> splits, Gate gate) {}

    /** Null once all are given. */
    @Nullable
    Part next() throws IOException;

    /** The net change by key, in one wave or in two with a checkpoint between them. */
    final class Keyed implements SyncStepPlan {
        private final SyncStep step;
        private final StepPlan plan;
        private boolean begun;
        private boolean ended;

        Keyed(SyncStep step, StepPlan plan) {
            this.step = step;
            this.plan = plan;
        }

        @Override
        public @Nullable Part next() throws IOException {
            if (ended) {
                return null;
            }
            StepPlan.Part part = plan.next();
            // The step before is in the table, so the first wave waits for nothing.
            Gate gate = begun && part.startsWave() ? Gate.CHECKPOINT : Gate.NONE;
            begun = true;
            ended = part.rest() == null;
            return new Part(
                    part.splits().stream()
                            .map(split -> new SyncSplit(step, SyncSplit.Work.READ, split))
                            .toList(),
                    gate);
        }

        @Override
        public void close() throws IOException {
            plan.close();
        }
    }

    /** Splits that another job planned, in any order. */
    final class Given implements SyncStepPlan {
        private @Nullable Part part;

        Given(SyncStep step, List<IcebergSplit> splits) {
            part = new Part(
                    splits.stream()
                            .map(split -> new SyncSplit(step, SyncSplit.Work.READ, split))
                            .toList(),
                    Gate.NONE);
        }

        @Override
        public @Nullable Part next() {
            Part only = part;
            part = null;
            return only;
        }

        @Override
        public void close() {}
    }

    /** Rows to add to a table with no key, in any order. */
    final class Keyless implements SyncStepPlan {
        private final SyncStep step;
        private final Table source;
        private final SplitPacker packer;
        private final ChangePages pages;
        private final CopyRule copies;

        Keyless(SyncStep step, Table source, CloseableIterable<FileChange> changes) {
            this.step = step;
            this.source = source;
            this.packer = new SplitPacker(source, SplitSettings.DEFAULT, step.channels());
            this.pages = new ChangePages(changes, packer);
            this.copies = new CopyRule(step);
        }

        @Override
        public @Nullable Part next() {
            if (!pages.hasNext()) {
                return null;
            }
            List<SyncSplit> splits = new ArrayList<>();
            List<FileChange> read = new ArrayList<>();
            for (FileChange change : pages.next()) {
                if (copies.mayCopy(change.task())) {
                    var file = IcebergSplit.of(source, List.of(change.task()), false, IcebergSplit.NO_TIME);
                    splits.add(new SyncSplit(step, SyncSplit.Work.COPY, file));
                } else {
                    read.add(change);
                }
            }
            packer.pack(read).forEach(split -> splits.add(new SyncSplit(step, SyncSplit.Work.READ, split)));
            return new Part(splits, Gate.NONE);
        }

        @Override
        public void close() throws IOException {
            pages.close();
        }
    }
}
