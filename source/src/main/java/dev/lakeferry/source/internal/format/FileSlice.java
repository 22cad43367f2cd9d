package dev.lakeferry.source.internal.format;

import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.InputFile;

/**
 * A byte range of a file. Slices that tile a file give each of its rows once, wherever they are cut.
 *
 * @param constants identity-partition values by source field id, in Iceberg's internal form; a value may be null
 */
@Internal
public record FileSlice(InputFile file, FileFormat format, long start, long length, Map<Integer, ?> constants) {
    boolean contains(long offset) {
        return offset >= start && offset - start < length;
    }
}
