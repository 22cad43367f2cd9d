package dev.lakeferry.source.internal.plan;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The step from one snapshot to another, and how far its planning has come. A null snapshot is an empty table.
 *
 * @param position the last file of the wave that was planned
 */
@Internal
public record Step(Kind kind, @Nullable Long from, @Nullable Long to, Wave wave, ManifestPosition position) {

    /** The names are stored in state. */
    public enum Kind {
        /** The net change between the two snapshots. */
        DIFF,
        /** The files that {@code to} appended, for a first snapshot whose parent has expired. */
        OWN_FILES
    }

    /** The names are stored in state. */
    public enum Wave {
        REMOVALS,
        ADDITIONS
    }

    public static Step of(Kind kind, @Nullable Long from, @Nullable Long to) {
        return new Step(kind, from, to, Wave.REMOVALS, ManifestPosition.START);
    }

    public Step at(Wave nextWave, ManifestPosition nextPosition) {
        return new Step(kind, from, to, nextWave, nextPosition);
    }
}
