package dev.lakeferry.source.internal.format;

import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The wanted rows of a file slice, in position order. Used by one thread at a time. */
@Internal
public interface FileRows extends Closeable {
    /** The next rows, or null at the end. */
    @Nullable
    RowBatch next() throws IOException;
}
