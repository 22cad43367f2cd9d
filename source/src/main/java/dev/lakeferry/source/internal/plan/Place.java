package dev.lakeferry.source.internal.plan;

import java.util.Comparator;
import org.apache.flink.annotation.Internal;

/** A file's place in the order in which a wave is planned. Manifests never change, so a place holds after a restore. */
@Internal
public record Place(long time, int manifest, long entry) implements Comparable<Place> {
    public static final Place START = new Place(Long.MIN_VALUE, Integer.MIN_VALUE, 0);
    private static final Comparator<Place> ORDER = Comparator.comparingLong(Place::time)
            .thenComparingInt(Place::manifest)
            .thenComparingLong(Place::entry);

    @Override
    public int compareTo(Place other) {
        return ORDER.compare(this, other);
    }
}
