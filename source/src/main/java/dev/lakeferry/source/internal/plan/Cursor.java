package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.internal.Refusal;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How far a source has planned its table.
 *
 * @param snapshotId the last snapshot whose changes are all planned; null before the first
 * @param epoch the epoch that is planned in part
 * @param endId where a bounded read ends, settled when it starts; null is an empty table
 * @param rowsPlanned counted only under a limit
 */
@Internal
public record Cursor(
        String tableUuid,
        Stage stage,
        @Nullable Long snapshotId,
        @Nullable Epoch epoch,
        @Nullable Long endId,
        long rowsPlanned) {

    /** The uuid in a converted savepoint: the stock sources store none. */
    public static final String UNKNOWN_TABLE = "";

    /** The names are stored in state. */
    public enum Stage {
        /** The start is not settled yet. */
        NEW,
        /** The read goes on for ever. */
        FOLLOWING,
        /** The read ends at {@code endId}. */
        ENDING
    }

    public static Cursor fresh(String tableUuid) {
        return new Cursor(tableUuid, Stage.NEW, null, null, null, 0);
    }

    /** A source that has planned everything up to a snapshot, and follows the table from there. */
    public static Cursor after(String tableUuid, @Nullable Long snapshotId) {
        return new Cursor(tableUuid, Stage.FOLLOWING, snapshotId, null, null, 0);
    }

    public void checkTable(String uuid, String name) {
        if (!uuid.equals(tableUuid)) {
            throw new Refusal(
                    "Cannot go on reading %s: the job's state is of table %s, and this is table %s, so it is another table or was dropped and made again. Start without state."
                            .formatted(name, tableUuid, uuid));
        }
    }

    Cursor at(@Nullable Long snapshot, @Nullable Epoch inFlight) {
        return new Cursor(tableUuid, stage, snapshot, inFlight, endId, rowsPlanned);
    }

    Cursor plus(long rows) {
        return new Cursor(tableUuid, stage, snapshotId, epoch, endId, rowsPlanned + rows);
    }

    Cursor following() {
        return new Cursor(tableUuid, Stage.FOLLOWING, snapshotId, epoch, null, rowsPlanned);
    }

    Cursor endingAt(@Nullable Long end) {
        return new Cursor(tableUuid, Stage.ENDING, snapshotId, epoch, end, rowsPlanned);
    }
}
