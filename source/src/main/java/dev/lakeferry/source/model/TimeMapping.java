package dev.lakeferry.source.model;

import org.apache.flink.annotation.Internal;

/** What Iceberg's {@code time}, which counts microseconds, becomes in Flink, whose TIME counts milliseconds. */
@Internal
public enum TimeMapping {
    /** TIME(3). A value with digits below a millisecond is an error. */
    MILLIS,
    /** BIGINT microseconds since midnight. */
    MICROS
}
