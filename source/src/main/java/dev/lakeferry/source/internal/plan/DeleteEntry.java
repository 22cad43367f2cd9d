package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.StoredFile;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/** A live delete file, with what decides which data files it reaches. */
record DeleteEntry(DeleteRef ref, DeleteFile file, @Nullable String dataPath) {
    static final String GLOBAL = "";

    static DeleteEntry of(DeleteFile file, PartitionSpec spec) {
        boolean scoped = file.content() == FileContent.EQUALITY_DELETES && !spec.isUnpartitioned();
        var ref = DeleteRef.of(file, StoredFile.of(file), scoped ? Partitions.key(file) : GLOBAL);
        return ref.kind() == DeleteRef.Kind.EQUALITY
                ? new DeleteEntry(ref, file.copyWithStats(Set.copyOf(ref.equalityIds())), null)
                : new DeleteEntry(ref, file.copyWithoutStats(), ContentFileUtil.referencedDataFileLocation(file));
    }

    boolean equality() {
        return ref.kind() == DeleteRef.Kind.EQUALITY;
    }

    boolean global() {
        return equality() && ref.scope().equals(GLOBAL);
    }

    /** For a data file in this delete's scope: whether the delete is new enough, and statistics leave a match open. */
    boolean reaches(DataFile data, ManifestStats stats) {
        long sequence = ref.file().sequence();
        if (!equality()) {
            return sequence >= data.dataSequenceNumber();
        }
        if (sequence <= data.dataSequenceNumber()) {
            return false;
        }
        for (int id : ref.equalityIds()) {
            if (!stats.column(file, id).mayOverlap(stats.column(data, id))) {
                return false;
            }
        }
        return true;
    }
}
