package dev.lakeferry.sync.internal.table;

import dev.lakeferry.source.engine.SnapshotHistory;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * How far one snapshot of the source is behind another.
 *
 * @param snapshots null if history does not link the two, as after a rollback or an expiry
 * @param sinceMillis the time of the oldest commit in between; the far future if there is none
 */
@Internal
public record SourceLag(@Nullable Integer snapshots, long sinceMillis) {
    public static final SourceLag NONE = new SourceLag(0, Long.MAX_VALUE);

    public static SourceLag of(Table source, SnapshotHistory history, @Nullable Long reached, @Nullable Snapshot head) {
        List<Snapshot> missing = history.between(reached, head);
        if (missing != null) {
            return missing.isEmpty()
                    ? NONE
                    : new SourceLag(missing.size(), missing.get(0).timestampMillis());
        }
        List<HistoryEntry> log = source.history();
        int next = log.stream().map(HistoryEntry::snapshotId).toList().lastIndexOf(reached) + 1;
        if (next > 0 && next < log.size()) {
            return new SourceLag(null, log.get(next).timestampMillis());
        }
        // The first commit that is missing has expired, so the oldest that is left gives the least that the lag can be.
        List<Snapshot> kept = history.ancestors(head);
        return new SourceLag(
                null,
                kept.isEmpty()
                        ? ((HasTableOperations) source).operations().current().lastUpdatedMillis()
                        : kept.get(kept.size() - 1).timestampMillis());
    }

    public long millis() {
        return Math.max(0, System.currentTimeMillis() - sinceMillis);
    }
}
