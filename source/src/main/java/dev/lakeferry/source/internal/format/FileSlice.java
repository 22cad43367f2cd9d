package dev.lakeferry.source.internal.format;

import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * A byte range of a file. Slices that tile a file give each of its rows once, wherever they are cut.
 *
 * @param constants identity-partition values by source field id, in Iceberg's internal form; a value may be null
 */
@Internal
public record FileSlice(SourceFile file, long start, long length, Map<Integer, ?> constants) {
    boolean contains(long offset) {
        long listed = file.sliceOffset(offset);
        return listed >= start && listed - start < length;
    }

    long fileLength() {
        return file.listed().bytes();
    }
}
