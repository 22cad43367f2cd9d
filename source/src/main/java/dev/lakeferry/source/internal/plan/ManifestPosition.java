package dev.lakeferry.source.internal.plan;

import java.util.Comparator;
import org.apache.flink.annotation.Internal;

/**
 * A file's position in the order in which a step is planned, which a {@link Step} stores to go on from. Manifests never
 * change, so it stays valid after a restore.
 */
@Internal
public record ManifestPosition(long time, int manifest, long entry) implements Comparable<ManifestPosition> {
    public static final ManifestPosition START = new ManifestPosition(Long.MIN_VALUE, Integer.MIN_VALUE, 0);
    private static final Comparator<ManifestPosition> ORDER = Comparator.comparingLong(ManifestPosition::time)
            .thenComparingInt(ManifestPosition::manifest)
            .thenComparingLong(ManifestPosition::entry);

    @Override
    public int compareTo(ManifestPosition other) {
        return ORDER.compare(this, other);
    }
}
