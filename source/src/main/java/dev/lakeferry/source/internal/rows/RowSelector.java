package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.internal.filter.RowFilter;
import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.internal.record.RowStruct;
import dev.lakeferry.source.internal.rows.DeleteApplier.Target;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the positions of the rows that each file task must emit, by applying its deletes and the filter. It reads only
 * the columns that these need. {@link SplitRows} and the planner's checks call it.
 */
@Internal
public final class RowSelector {
    private final TableFiles files;
    private final ReadSpec read;
    private final DeleteApplier deletes;

    public RowSelector(TableFiles files, ReadSpec read, EqualityKeys equalityKeys) {
        this.files = files;
        this.read = read;
        this.deletes = new DeleteApplier(files, equalityKeys);
    }

    /** For each task, positions in its file. What a bitmap says of rows outside the task's slice means nothing. */
    public List<RoaringBitmap> of(List<FileTask> tasks) throws IOException {
        List<RoaringBitmap> wanted = tasks.stream()
                .map(task -> RoaringBitmap.bitmapOfRange(0, task.endPosition()))
                .toList();
        // The two sides read opposite snapshots, and one snapshot's deletes must not mix with the other's.
        for (boolean removes : new boolean[] {true, false}) {
            List<Target> live = new ArrayList<>();
            List<Target> survivors = new ArrayList<>();
            List<RoaringBitmap> ofKeptFiles = new ArrayList<>();
            for (int i = 0; i < tasks.size(); i++) {
                if (tasks.get(i).side().removes() == removes) {
                    live.add(new Target(tasks.get(i), tasks.get(i).liveUnder(), wanted.get(i)));
                }
            }
            deletes.applyPositions(live);
            for (Target target : live) {
                List<DeleteRef> deadUnder = target.task().deadUnder();
                if (deadUnder != null) {
                    survivors.add(new Target(
                            target.task(),
                            notIn(deadUnder, target.deletes()),
                            target.rows().clone()));
                    ofKeptFiles.add(target.rows());
                }
            }
            deletes.applyPositions(survivors);
            deletes.applyEquality(survivors);
            for (int i = 0; i < survivors.size(); i++) {
                ofKeptFiles.get(i).andNot(survivors.get(i).rows());
            }
            deletes.applyEquality(live);
        }
        IntPredicate filtered = i -> read.filtered()
                && tasks.get(i).side() != FileTask.Side.REMOVED_KEYS
                && !wanted.get(i).isEmpty();
        var ahead = new ReadAhead(files, tasks, filtered);
        for (int i = 0; i < tasks.size(); i++) {
            if (filtered.test(i)) {
                filter(ahead.take(i), tasks.get(i), wanted.get(i));
            }
        }
        return wanted;
    }

    /** A delete that both snapshots have removes no live row of either. */
    private static List<DeleteRef> notIn(List<DeleteRef> all, List<DeleteRef> shared) {
        Set<DeleteRef> left = new LinkedHashSet<>(all);
        shared.forEach(left::remove);
        return List.copyOf(left);
    }

    private void filter(SourceFile file, FileTask task, RoaringBitmap rows) throws IOException {
        Schema columns = read.filterColumns();
        Expression pruning = read.statistics() ? read.filter() : Expressions.alwaysTrue();
        Predicate<StructLike> passes = RowFilter.of(columns.asStruct(), read.filter());
        var struct = new RowStruct(columns.asStruct(), TimeMapping.MICROS);
        var passed = new RoaringBitmap();
        files.forEach(files.open(file, task, columns, TimeMapping.MICROS, pruning, rows), (row, position) -> {
            if (passes.test(struct.wrap(row))) {
                passed.add(position);
            }
        });
        rows.and(passed);
    }
}
