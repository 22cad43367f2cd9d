package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * How far a load has come. It is written into each snapshot of the {@link LoadBranch}.
 *
 * @param id new for each save, so that a save lands only on the one before it
 * @param basePositionId the id of the target's position that the load is to replace
 * @param to the position that the target gets with the load
 * @param cursor the last source file that is saved, for a target with buckets. Without, the files' names tell
 * @param bytes of the source's files so far
 * @param rows written so far, duplicate keys included
 */
@Internal
public record SavedLoad(String id, String basePositionId, Position to, long cursor, long bytes, long rows)
        implements Serializable {
    private static final String VERSION = "1";
    private static final String PREFIX = "lakeferry.load.";
    // The position goes under other names, so that nothing can take a part of a load for the whole.
    private static final String POSITION = PREFIX + "position.";

    /** Null if the snapshot holds none that this release can go on from. The load then starts over. */
    public static @Nullable SavedLoad of(@Nullable Snapshot snapshot) {
        Map<String, String> properties = snapshot == null ? Map.of() : Commits.ownProperties(snapshot);
        if (snapshot == null || !VERSION.equals(properties.get(PREFIX + "format"))) {
            return null;
        }
        UnaryOperator<String> get = key -> requireNonNull(properties.get(PREFIX + key), key);
        Map<String, String> position = new HashMap<>();
        properties.forEach((key, value) -> {
            if (key.startsWith(POSITION)) {
                position.put(key.substring(POSITION.length()), value);
            }
        });
        return new SavedLoad(
                get.apply("id"),
                get.apply("base"),
                Position.of(position, snapshot.commitUser()),
                Long.parseLong(get.apply("cursor")),
                Long.parseLong(get.apply("bytes")),
                Long.parseLong(get.apply("rows")));
    }

    public Map<String, String> toProperties() {
        Map<String, String> properties = new TreeMap<>();
        Map.of("format", VERSION, "id", id, "base", basePositionId, "cursor", cursor, "bytes", bytes, "rows", rows)
                .forEach((key, value) -> properties.put(PREFIX + key, value.toString()));
        to.toProperties().forEach((key, value) -> properties.put(POSITION + key, value));
        return properties;
    }
}
