package dev.lakeferry.sink.engine;

import org.apache.flink.annotation.Internal;

/** Whether new files join those that a bucket has, or will replace them. */
@Internal
public enum WriteMode {
    /** Builds on the table's latest snapshot. */
    MERGE,
    /** Starts every bucket empty. The files must be committed as an overwrite. */
    OVERWRITE
}
