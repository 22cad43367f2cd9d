package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.StoredFile;
import java.util.List;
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
        var stored = StoredFile.of(file);
        if (file.content() == FileContent.EQUALITY_DELETES) {
            List<Integer> ids = file.equalityFieldIds().stream().sorted().toList();
            String scope = spec.isUnpartitioned() ? GLOBAL : Partitions.key(file);
            var ref = new DeleteRef(DeleteRef.Kind.EQUALITY, stored, 0, 0, ids, scope);
            return new DeleteEntry(ref, file.copyWithStats(Set.copyOf(ids)), null);
        }
        boolean vector = ContentFileUtil.isDV(file);
        var ref = new DeleteRef(
                vector ? DeleteRef.Kind.VECTOR : DeleteRef.Kind.POSITIONS,
                stored,
                vector ? file.contentOffset() : 0,
                vector ? file.contentSizeInBytes() : 0,
                List.of(),
                GLOBAL);
        return new DeleteEntry(ref, file.copyWithoutStats(), ContentFileUtil.referencedDataFileLocation(file));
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
