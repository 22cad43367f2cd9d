package dev.lakeferry.sync;

import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * What a comparison of the two tables found.
 *
 * @param sourceSnapshot the Iceberg snapshot that the target records; null for an empty source
 * @param differences how often each kind occurs
 * @param samples a few differences of each kind, as text
 * @param problem what the differences mean and what to do; null if the tables are equal
 * @param flags those that picked the rows, columns or types which were compared, such as {@code --columns id}; null for the
 *     whole table
 */
@PublicEvolving
public record VerifyResult(
        @Nullable Long sourceSnapshot,
        long sourceRows,
        long paimonSnapshot,
        long targetRows,
        Map<Difference, Long> differences,
        List<String> samples,
        @Nullable String problem,
        @Nullable String flags) {

    /** A kind of difference. */
    @PublicEvolving
    public enum Difference {
        /** A row that only the source has. */
        MISSING,
        /** A row that only the target has. */
        EXTRA,
        /** A key whose row has other values in the target. */
        CHANGED,
        /** A key that the source holds more than once. */
        SOURCE_DUPLICATE,
        /** A key that the target holds more than once. */
        TARGET_DUPLICATE
    }

    public boolean equal() {
        return problem == null;
    }
}
