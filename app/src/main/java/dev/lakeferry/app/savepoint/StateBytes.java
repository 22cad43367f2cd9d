package dev.lakeferry.app.savepoint;

import java.nio.ByteBuffer;

/** Where a savepoint keeps one stream of state. */
sealed interface StateBytes {
    /** Inside the metadata file. */
    record Inline(ByteBuffer bytes) implements StateBytes {}

    /** In a file of its own beside the metadata file. */
    record InFile(String name, long size) implements StateBytes {}
}
