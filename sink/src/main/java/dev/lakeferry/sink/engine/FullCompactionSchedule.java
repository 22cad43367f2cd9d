package dev.lakeferry.sink.engine;

import java.time.Duration;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.utils.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Says at which commits the written buckets are compacted whole. Paimon's core leaves that to the connector. */
final class FullCompactionSchedule {
    private final boolean on;
    private final @Nullable Integer everyCommits;
    private final Duration interval;
    private long lastNanos = System.nanoTime();

    FullCompactionSchedule(CoreOptions options) {
        String typed = options.toMap().get(TableSupport.FULL_COMPACTION_INTERVAL.key());
        this.everyCommits = options.toConfiguration().get(CoreOptions.FULL_COMPACTION_DELTA_COMMITS);
        this.interval = typed == null ? Duration.ZERO : TimeUtils.parseDuration(typed);
        this.on = !options.writeOnly()
                && options.bucket() != BucketMode.POSTPONE_BUCKET
                && (everyCommits != null
                        || typed != null
                        || options.changelogProducer() == CoreOptions.ChangelogProducer.FULL_COMPACTION);
    }

    boolean isOn() {
        return on;
    }

    /** Readers of {@code compacted-full} find such a commit by its identifier, so a count goes by that. */
    boolean isDue(long identifier) {
        if (!on) {
            return false;
        }
        if (everyCommits != null) {
            return identifier % Math.max(everyCommits, 1) == 0;
        }
        long now = System.nanoTime();
        if (now - lastNanos < interval.toNanos()) {
            return false;
        }
        lastNanos = now;
        return true;
    }
}
