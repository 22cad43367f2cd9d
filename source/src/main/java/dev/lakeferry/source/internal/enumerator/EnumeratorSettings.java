package dev.lakeferry.source.internal.enumerator;

import java.time.Duration;
import org.apache.flink.annotation.Internal;

/**
 * How often {@link WaveEnumerator} plans, and when it gives up.
 *
 * @param interval between plans while there is nothing new
 * @param toleratedFailures how many plans in a row may fail; -1 for any number
 * @param checkpointWait how long a wave waits with no checkpoint begun before the job fails
 */
@Internal
public record EnumeratorSettings(Duration interval, int toleratedFailures, Duration checkpointWait) {}
