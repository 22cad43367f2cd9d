package dev.lakeferry.source.model;

import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * The splits that one call of a {@link SplitPlanner} gives the enumerator, and when to call again.
 *
 * @param cursor where planning stands once these splits are queued
 */
@Internal
public record SplitPage<S, C>(List<S> splits, Gate gate, C cursor, Next next) {

    /** What must happen to all earlier splits before these are handed out. The names are stored in state. */
    public enum Gate {
        NONE,
        /** Their rows have left the readers. */
        DRAINED,
        /** A checkpoint has completed behind their rows, so every operator downstream has processed them. */
        CHECKPOINT
    }

    /** When to plan again. */
    public enum Next {
        NOW,
        /** After the monitor interval. */
        LATER,
        NEVER
    }
}
