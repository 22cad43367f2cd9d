package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.sync.internal.lineage.GroupPlan;
import dev.lakeferry.sync.internal.lineage.GroupTask;
import dev.lakeferry.sync.internal.lineage.TargetFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The work of a step, a page at a time. */
interface StepPages extends Closeable {

    /** What becomes one split. */
    record Piece(@Nullable IcebergSplit files, List<GroupTask> groups, List<TargetFile> dropped) {}

    /**
     * Pieces that may be read in any order.
     *
     * @param startsWave whether its rows must follow those of all earlier pages
     * @param cursor see {@link SavedLoad#cursor}
     * @param skippedBytes of the source files that were found to need no work since the last page
     */
    record Page(List<Piece> pieces, boolean startsWave, long cursor, long skippedBytes) {
        long bytes() {
            return pieces.stream()
                    .map(Piece::files)
                    .filter(Objects::nonNull)
                    .flatMap(files -> files.tasks().stream())
                    .mapToLong(FileTask::length)
                    .sum();
        }
    }

    /** Null at the end. */
    @Nullable
    Page next() throws IOException;

    @Override
    default void close() throws IOException {}

    /** Splits that another job planned, in any order. */
    static StepPages given(List<IcebergSplit> splits) {
        Iterator<Page> pages = List.of(rows(StepPlan.Part.only(splits))).iterator();
        return () -> pages.hasNext() ? pages.next() : null;
    }

    static StepPages of(StepPlan plan) {
        return new StepPages() {
            private boolean ended;

            @Override
            public @Nullable Page next() throws IOException {
                if (ended) {
                    return null;
                }
                StepPlan.Part part = plan.next();
                ended = part.last();
                return rows(part);
            }

            @Override
            public void close() throws IOException {
                plan.close();
            }
        };
    }

    static StepPages of(Table source, GroupPlan plan, PlanLimits limits) {
        return new StepPages() {
            @Override
            public @Nullable Page next() {
                long kept = plan.keptBytes();
                GroupPlan.Batch batch = plan.next(limits);
                return batch == null
                        ? null
                        : new Page(
                                List.of(new Piece(
                                        IcebergSplit.of(source, batch.tasks(), false, IcebergSplit.NO_TIME),
                                        batch.groups(),
                                        batch.dropped())),
                                false,
                                StepPlan.START,
                                plan.keptBytes() - kept);
            }

            @Override
            public void close() throws IOException {
                plan.close();
            }
        };
    }

    private static Page rows(StepPlan.Part part) {
        return new Page(
                part.splits().stream()
                        .map(split -> new Piece(split, List.of(), List.of()))
                        .toList(),
                part.startsWave(),
                part.cursor(),
                0);
    }
}
