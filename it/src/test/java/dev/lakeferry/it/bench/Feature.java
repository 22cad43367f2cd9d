package dev.lakeferry.it.bench;

import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/** A table of the mixed shape for which the sink has operators or work of its own. Column c8 has five values. */
enum Feature {
    CROSS_PARTITION("cross-partition upsert", 2, "primary-key=id partition=c8"),
    POSTPONED("postponed buckets", 1, "primary-key=id bucket=-2"),
    POSTPONED_IN_BATCH("postponed buckets, in batch", 1, "primary-key=id bucket=-2"),
    MARKS_AND_TAGS(
            "done marks and savepoint tags",
            1,
            "partition=c8 partition.timestamp-pattern=2020-01-01 partition.time-interval=1d partition.idle-time-to-done=1ms sink.savepoint.auto-tag=true"),
    // In a streaming job that ends, the stock sink's table fails the check of its rows.
    PRECOMMIT_COMPACT_IN_BATCH(
            "files merged before the commit, in batch", 1, "partition=c8 precommit-compact=true write-only=true"),
    JOINED_CHANGELOG(
            "changelog joined before the commit",
            1,
            "primary-key=id bucket=4 changelog-producer=input precommit-compact=true"),
    LOCAL_MERGE("local merge", 4, "primary-key=id bucket=4 local-merge-buffer-size=64mb"),
    SMALL_FILES("small files merged after the commit", 1, "partition=c8 compaction.min.file-num=2"),
    CLUSTERED_IN_BATCH("clustering, in batch", 1, "clustering.columns=c0"),
    Z_ORDERED_IN_BATCH("Z-order clustering, in batch", 1, "clustering.columns=c0,c5"),
    ROW_TRACKING("row tracking", 1, "row-tracking.enabled=true");

    private static final long CHECKPOINT_MILLIS = 2_000;

    final String title;
    final String options;

    /** How many rows each key gets. */
    private final int versions;

    Feature(String title, int versions, String options) {
        this.title = title;
        this.versions = versions;
        this.options = options;
    }

    static Feature titled(String title) {
        return Stream.of(values())
                .filter(feature -> feature.title.equals(title))
                .findFirst()
                .orElseThrow();
    }

    /** The rows that the table ends with, when it is sent {@code rows}. */
    long keys(long rows) {
        return rows / versions;
    }

    /** Sets the job's mode. Each key ends with its version 0. */
    DataStream<RowData> input(StreamExecutionEnvironment env, Shape shape, long rows) {
        if (name().endsWith("IN_BATCH")) {
            env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        } else {
            env.enableCheckpointing(CHECKPOINT_MILLIS);
        }
        long keys = keys(rows);
        FlatMapFunction<Long, RowData> changes = (number, out) -> {
            for (int version = versions - 1; version >= 0; version--) {
                out.collect(shape.row(number, keys, version));
            }
        };
        return env.fromSequence(0, keys - 1).flatMap(changes, InternalTypeInfo.of(shape.type()));
    }
}
