package dev.lakeferry.source.model;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one slice of a file that are live under one set of deletes and not under another.
 *
 * @param endPosition no row at or past this position is read
 * @param constants identity partition values by source field id, in Iceberg's single-value encoding
 * @param liveUnder the deletes of the snapshot that holds the rows
 * @param deadUnder the deletes of the snapshot that lacks the rows; null if it lacks the whole file
 */
@Internal
public record FileTask(
        Side side,
        StoredFile file,
        long start,
        long length,
        long endPosition,
        Map<Integer, @Nullable ByteBuffer> constants,
        List<DeleteRef> liveUnder,
        @Nullable List<DeleteRef> deadUnder) {

    /** What became of the rows. The names are stored in state. */
    public enum Side {
        /** They are in the first snapshot read, so none replaces an earlier row. */
        LOADED,
        ADDED,
        REMOVED,
        /** The file is an equality delete on exactly the key: its rows are the keys of removed rows. */
        REMOVED_KEYS;

        public boolean removes() {
            return this == REMOVED || this == REMOVED_KEYS;
        }
    }

    public static FileTask whole(
            Side side,
            StoredFile file,
            Map<Integer, @Nullable ByteBuffer> constants,
            List<DeleteRef> liveUnder,
            @Nullable List<DeleteRef> deadUnder) {
        return new FileTask(side, file, 0, file.bytes(), file.rows(), constants, liveUnder, deadUnder);
    }

    public FileTask slice(long sliceStart, long sliceLength) {
        return new FileTask(side, file, sliceStart, sliceLength, endPosition, constants, liveUnder, deadUnder);
    }

    public FileTask endingAt(long position) {
        return new FileTask(side, file, start, length, position, constants, liveUnder, deadUnder);
    }

    public int deleteCount() {
        return liveUnder.size() + (deadUnder == null ? 0 : deadUnder.size());
    }

    /** About how many rows the slice holds, before deletes and filters. */
    public long estimatedRows() {
        return length == file.bytes() ? file.rows() : Math.round((double) file.rows() * length / file.bytes());
    }
}
