package dev.lakeferry.app.sync;

import dev.lakeferry.source.internal.enumerator.Page.Gate;
import dev.lakeferry.source.internal.plan.Change;
import dev.lakeferry.source.internal.plan.ChangePages;
import dev.lakeferry.source.internal.plan.EpochPlan;
import dev.lakeferry.source.internal.plan.Packer;
import dev.lakeferry.source.internal.spec.Packing;
import dev.lakeferry.source.internal.split.IcebergSplit;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/** The splits of one leg, a page at a time. */
interface LegPlan extends Closeable {

    /** Splits, and what must happen to earlier ones first. */
    record Part(List<MirrorSplit> splits, Gate gate) {}

    /** Null once all are given. */
    @Nullable
    Part next() throws IOException;

    /** The net change by key, in one wave or in two with a checkpoint between them. */
    final class Keyed implements LegPlan {
        private final Leg leg;
        private final EpochPlan plan;
        private boolean begun;
        private boolean ended;

        Keyed(Leg leg, EpochPlan plan) {
            this.leg = leg;
            this.plan = plan;
        }

        @Override
        public @Nullable Part next() throws IOException {
            if (ended) {
                return null;
            }
            EpochPlan.Step step = plan.next();
            // The leg before is in the table, so the first wave waits for nothing.
            Gate gate = begun && step.startsWave() ? Gate.CHECKPOINT : Gate.NONE;
            begun = true;
            ended = step.rest() == null;
            return new Part(
                    step.splits().stream()
                            .map(split -> new MirrorSplit(leg, MirrorSplit.Work.READ, split))
                            .toList(),
                    gate);
        }

        @Override
        public void close() throws IOException {
            plan.close();
        }
    }

    /** Splits that another job planned, in any order. */
    final class Given implements LegPlan {
        private @Nullable Part part;

        Given(Leg leg, List<IcebergSplit> splits) {
            part = new Part(
                    splits.stream()
                            .map(split -> new MirrorSplit(leg, MirrorSplit.Work.READ, split))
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
    final class Keyless implements LegPlan {
        private final Leg leg;
        private final Table source;
        private final Packer packer;
        private final ChangePages pages;
        private final CopyRule copies;

        Keyless(Leg leg, Table source, CloseableIterable<Change> changes) {
            this.leg = leg;
            this.source = source;
            this.packer = new Packer(source, Packing.DEFAULT, leg.channels());
            this.pages = new ChangePages(changes, packer);
            this.copies = new CopyRule(leg);
        }

        @Override
        public @Nullable Part next() {
            if (!pages.hasNext()) {
                return null;
            }
            List<MirrorSplit> splits = new ArrayList<>();
            List<Change> read = new ArrayList<>();
            for (Change change : pages.next()) {
                if (copies.mayCopy(change.task())) {
                    var file = IcebergSplit.of(source, List.of(change.task()), false, IcebergSplit.NO_TIME);
                    splits.add(new MirrorSplit(leg, MirrorSplit.Work.COPY, file));
                } else {
                    read.add(change);
                }
            }
            packer.pack(read).forEach(split -> splits.add(new MirrorSplit(leg, MirrorSplit.Work.READ, split)));
            return new Part(splits, Gate.NONE);
        }

        @Override
        public void close() throws IOException {
            pages.close();
        }
    }
}
