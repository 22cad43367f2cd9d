package dev.lakeferry.sync.internal.lineage;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** A data file of the target. It has an {@code externalPath} if it lies outside the table's folder. */
@Internal
public record TargetFile(
        BinaryRow partition,
        String name,
        long rows,
        long bytes,
        @Nullable String externalPath) implements Serializable {
    static TargetFile of(BinaryRow partition, DataFileMeta file) {
        return new TargetFile(
                partition,
                file.fileName(),
                file.rowCount(),
                file.fileSize(),
                file.externalPath().orElse(null));
    }

    Path path(FileStoreTable table) {
        return externalPath == null
                ? new Path(table.store().pathFactory().bucketPath(partition, BucketMode.UNAWARE_BUCKET), name)
                : new Path(externalPath);
    }

    /** Its place among the files of one writer: Paimon ends a name with a count, before the suffix. */
    int number() {
        return Integer.parseInt(name.replaceFirst(".*-(\\d+)\\..*", "$1"));
    }
}
