package dev.lakeferry.source.internal.spec;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Which snapshots are read.
 *
 * @param start null to begin with the whole table
 * @param end null to follow the table for ever
 * @param maxSnapshots the most snapshots that one plan covers
 * @param skipChanges whether an appends-only read passes over snapshots that delete or overwrite
 */
@Internal
public record SnapshotRange(
        @Nullable Point start,
        boolean startIncluded,
        @Nullable Point end,
        String branch,
        int maxSnapshots,
        boolean skipChanges)
        implements Serializable {

    /** A way to name a snapshot. */
    public sealed interface Point extends Serializable {}

    /** The head of the branch. */
    public record Latest() implements Point {}

    /** The oldest ancestor of the head that has not expired. */
    public record Earliest() implements Point {}

    /** The snapshot with this id. */
    public record Id(long id) implements Point {}

    /** The snapshot that this tag names. */
    public record Tag(String name) implements Point {}

    /** A commit time, in epoch milliseconds. */
    public record Time(long millis) implements Point {}

    public boolean bounded() {
        return end != null;
    }

    /** Whether one snapshot is read whole, and nothing else. */
    public boolean singleSnapshot() {
        return start == null && end != null;
    }
}
