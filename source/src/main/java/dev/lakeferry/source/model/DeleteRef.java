package dev.lakeferry.source.model;

import java.util.List;
import org.apache.flink.annotation.Internal;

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
}
