package dev.lakeferry.source.model;

import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * A delete file, or one deletion vector inside a Puffin file.
 *
 * @param offset where a deletion vector starts; 0 for the other kinds
 * @param length the size of a deletion vector; 0 for the other kinds
 * @param scope equal for two equality deletes exactly if they reach the same partitions
 */
@Internal
public record DeleteRef(Kind kind, StoredFile file, long offset, long length, List<Integer> equalityIds, String scope) {

    /** The names are stored in state. */
    public enum Kind {
        POSITIONS,
        VECTOR,
        EQUALITY
    }

    /** Refers to a delete file of a manifest. The scope counts only for an equality delete. */
    public static DeleteRef of(DeleteFile delete, StoredFile file, String scope) {
        if (delete.content() == FileContent.EQUALITY_DELETES) {
            return new DeleteRef(
                    Kind.EQUALITY,
                    file,
                    0,
                    0,
                    delete.equalityFieldIds().stream().sorted().toList(),
                    scope);
        }
        return ContentFileUtil.isDV(delete)
                ? new DeleteRef(Kind.VECTOR, file, delete.contentOffset(), delete.contentSizeInBytes(), List.of(), "")
                : new DeleteRef(Kind.POSITIONS, file, 0, 0, List.of(), "");
    }
}
