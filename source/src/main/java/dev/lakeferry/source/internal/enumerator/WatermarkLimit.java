package dev.lakeferry.source.internal.enumerator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/** Tells a reader that its watermark may rise to just below this time. See {@link WatermarkLimiter}. */
@Internal
public record WatermarkLimit(long eventTime) implements SourceEvent {}
