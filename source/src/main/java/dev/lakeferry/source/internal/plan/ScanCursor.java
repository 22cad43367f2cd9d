package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.Refusal;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How far a source has planned its table.
 *
 * @param snapshotId the last snapshot whose changes are all planned; null before the first
 * @param step the step that is planned in part
 * @param endId where a bounded read ends, settled when it starts; null is an empty table
 * @param rowsPlanned counted only under a limit
 */
@Internal
public record ScanCursor(
        String tableUuid,
        Stage stage,
        @Nullable Long snapshotId,
        @Nullable Step step,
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

    public static ScanCursor fresh(String tableUuid) {
        return new ScanCursor(tableUuid, Stage.NEW, null, null, null, 0);
    }

    /** A source that has planned everything up to a snapshot, and follows the table from there. */
    public static ScanCursor after(String tableUuid, @Nullable Long snapshotId) {
        return new ScanCursor(tableUuid, Stage.FOLLOWING, snapshotId, null, null, 0);
    }

    /** For logs. */
    public String describe() {
        return (snapshotId == null ? "at its start" : "after snapshot " + snapshotId)
                + (step == null ? "" : ", in the step to snapshot " + step.to());
    }

    public void checkTable(String uuid, String name) {
        if (!uuid.equals(tableUuid)) {
            throw new Refusal(
                    "Cannot go on reading %s: the job's state is of table %s, and this is table %s, so it is another table or was dropped and made again. Start without state."
                            .formatted(name, tableUuid, uuid));
        }
    }

    public ScanCursor at(@Nullable Long snapshot, @Nullable Step inFlight) {
        return new ScanCursor(tableUuid, stage, snapshot, inFlight, endId, rowsPlanned);
    }

    public ScanCursor plus(long rows) {
        return new ScanCursor(tableUuid, stage, snapshotId, step, endId, rowsPlanned + rows);
    }

    public ScanCursor following() {
        return new ScanCursor(tableUuid, Stage.FOLLOWING, snapshotId, step, null, rowsPlanned);
    }

    public ScanCursor endingAt(@Nullable Long end) {
        return new ScanCursor(tableUuid, Stage.ENDING, snapshotId, step, end, rowsPlanned);
    }
}
