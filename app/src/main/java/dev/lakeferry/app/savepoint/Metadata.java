package dev.lakeferry.app.savepoint;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * A savepoint's {@code _metadata} file.
 *
 * @param kind how the savepoint was taken, in Flink's words
 * @param head the bytes ahead of the operators
 * @param tail the bytes after them
 */
record Metadata(
        int version, long checkpointId, String kind, ByteBuffer head, List<Operator> operators, ByteBuffer tail) {

    /** Flink 2 stores each operator's name and uid. */
    static boolean hasNames(int version) {
        return version >= 5;
    }
}
