package dev.lakeferry.source.internal.stock;

import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.PartitionSpec;

/**
 * What is left to read of one of a stock source's splits.
 *
 * @param slices the slices that were not read to their end
 * @param emittedRows how many rows of them were emitted, after deletes and the job's filter
 * @param filtered whether the job is known to have had a row filter
 */
@Internal
public record StockSplit(List<Slice> slices, long emittedRows, boolean filtered) {

    /** A byte range of a data file, with the deletes that apply to it. */
    public record Slice(PartitionSpec spec, DataFile file, long start, long length, List<DeleteFile> deletes) {
        public Slice {
            if (start < 0 || length < 0) {
                throw new IllegalArgumentException("A split covers %s bytes from %s.".formatted(length, start));
            }
        }
    }
}
