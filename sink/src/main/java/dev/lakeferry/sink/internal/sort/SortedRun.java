package dev.lakeferry.sink.internal.sort;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Rows in sorted order, from memory or from a spill file, which {@link RunMerger} reads a block at a time. */
interface SortedRun extends Closeable {
    /** The size that blocks aim for. One with a larger entry holds only that. */
    int BLOCK_BYTES = 64 << 10;

    /** Whole entries, from the start of a new array. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Block(byte[] bytes, int size) {}

    /** Null at the end. */
    @Nullable
    Block next() throws IOException;

    @Override
    default void close() throws IOException {}
}
