package dev.lakeferry.source.internal.enumerator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * A reader says that it still reads after this checkpoint. An enumerator cannot tell a checkpoint from the savepoint
 * that stops the job, and a split sent to a task that has stopped makes the stop fail.
 */
@Internal
public record ReaderActiveEvent(long checkpointId) implements SourceEvent {}
