package dev.lakeferry.source.internal.scan;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.TableLoader;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Turns the start and end that the user gave into the first cursor, for {@link ScanPlanner} in a job with no state.
 */
@Internal
public final class StartPoint {
    private StartPoint() {}

    /** The first cursor; still {@code NEW} while the start is a time that no snapshot has reached. */
    public static ScanCursor resolve(Table table, SnapshotRange range, ChangeMode mode) {
        var history = new SnapshotHistory(table, range.branch());
        Snapshot last = range.end() == null ? history.head() : history.at(range.end());
        ScanCursor empty = ScanCursor.after(TableLoader.uuid(table), null);
        if (range.bounded()) {
            empty = empty.endingAt(idOf(last));
        }
        SnapshotRange.Point start = range.start();
        if (start == null) {
            return last == null ? empty : empty.at(null, Step.of(Step.Kind.DIFF, null, last.snapshotId()));
        }
        List<Snapshot> ancestry = history.ancestors(last);
        if (start instanceof SnapshotRange.Time time) {
            long earliest = range.startIncluded() ? time.millis() : time.millis() + 1;
            List<Snapshot> since = ancestry.stream()
                    .takeWhile(snapshot -> snapshot.timestampMillis() >= earliest)
                    .toList();
            if (since.isEmpty()) {
                return range.bounded() ? empty.at(idOf(last), null) : ScanCursor.fresh(empty.tableUuid());
            }
            Snapshot first = since.get(since.size() - 1);
            if (since.size() == ancestry.size()
                    && first.parentId() != null
                    && first.timestampMillis() > time.millis()) {
                throw history.expiredBefore(time.millis(), first);
            }
            return including(table, first, empty, range, mode);
        }
        Snapshot first = history.at(start);
        if (first == null) {
            return empty;
        }
        // A net change needs no ancestry, but a start off the branch that is followed is a mistake.
        if (!ancestry.contains(first) && (mode == ChangeMode.APPENDS || !range.bounded())) {
            throw new Refusal(
                    "Cannot start reading %s from snapshot %s: it is not an ancestor of snapshot %s, which the read leads to. Name one that is, or another branch."
                            .formatted(table.name(), first.snapshotId(), idOf(last)));
        }
        return range.startIncluded() ? including(table, first, empty, range, mode) : empty.at(first.snapshotId(), null);
    }

    private static ScanCursor including(
            Table table, Snapshot first, ScanCursor empty, SnapshotRange range, ChangeMode mode) {
        Long parent = first.parentId();
        if (parent == null || table.snapshot(parent) != null) {
            return empty.at(parent, null);
        }
        if (SnapshotHistory.appends(first)) {
            return empty.at(null, Step.of(Step.Kind.OWN_FILES, null, first.snapshotId()));
        }
        var history = new SnapshotHistory(table, range.branch());
        if (mode == ChangeMode.APPENDS) {
            history.checkSkippable(first, range);
        } else if (!history.changesNothing(first)) {
            throw new Refusal(
                    "Cannot read what snapshot %s of %s changed: its parent has expired. Start after it, or from the full table."
                            .formatted(first.snapshotId(), table.name()));
        }
        return empty.at(first.snapshotId(), null);
    }

    static @Nullable Long idOf(@Nullable Snapshot snapshot) {
        return snapshot == null ? null : snapshot.snapshotId();
    }
}
