package dev.lakeferry.source.internal.enumerator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/** A reader has emitted the first row of a split with this event time, and so is no longer idle. */
@Internal
public record FirstRowEvent(long eventTime) implements SourceEvent {}
