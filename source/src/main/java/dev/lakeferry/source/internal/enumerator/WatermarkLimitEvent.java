package dev.lakeferry.source.internal.enumerator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/** Tells a reader that its watermark may rise to just below this time. See {@link WatermarkLimiter}. */
@Internal
public record WatermarkLimitEvent(long eventTime) implements SourceEvent {}
