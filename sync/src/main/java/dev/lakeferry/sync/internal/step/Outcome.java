package dev.lakeferry.sync.internal.step;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How a part of a step has ended, from the committer to the planner.
 *
 * @param positionId that of the step's new position, which no other try has
 * @param failed null if the part is done
 */
@Internal
public record Outcome(String table, String positionId, Signal.@Nullable Failed failed) implements Serializable {}
