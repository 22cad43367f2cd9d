package dev.lakeferry.it.soak;

import dev.lakeferry.source.model.PlanLimits;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one seed of the soak runs. Four seeds in a row are the sync job and the two connectors, keyed and keyless. The
 * target's options, the source's format version and the budget change after each four, in cycles of different lengths.
 *
 * @param shared whether the sync job has two more tables, which meet the same faults
 * @param options the target's
 * @param budget a small one makes every keyed step that removes rows take two waves, and every step several pages
 */
record Setting(boolean sync, boolean shared, boolean keyed, String options, int formatVersion, PlanLimits budget) {
    private static final List<String> KEYED = List.of(
            "bucket=2 deletion-vectors.enabled=true",
            "bucket=-1 dynamic-bucket.target-row-num=8 changelog-producer=lookup",
            "bucket=2",
            "bucket=-1 dynamic-bucket.target-row-num=8 deletion-vectors.enabled=true",
            "bucket=3 changelog-producer=lookup",
            "bucket=-1",
            "bucket=1 deletion-vectors.enabled=true changelog-producer=lookup");
    private static final List<String> KEYLESS =
            List.of("", "deletion-vectors.enabled=true", "partition=region", "compaction.min.file-num=2", "");

    private static final String MARKS =
            " partition.timestamp-pattern=2020-01-01 partition.time-interval=1d partition.idle-time-to-done=1ms";
    private static final String MOVING = "partition=region bucket=-1 dynamic-bucket.target-row-num=8";

    /** The kinds of table that need operators or work of their own. Only the first is for sync too. */
    static final List<Setting> FEATURES = List.of(
            feature(true, true, MOVING),
            feature(
                    false,
                    true,
                    MOVING + " sink.cross-partition.managed-memory=0b sink.savepoint.auto-tag=true" + MARKS),
            feature(false, true, "bucket=-2"),
            feature(
                    false,
                    true,
                    "bucket=3 changelog-producer=lookup precommit-compact=true local-merge-buffer-size=1mb"),
            feature(
                    false,
                    false,
                    "partition=region row-tracking.enabled=true precommit-compact=true compaction.min.file-num=2"
                            + MARKS));

    private static Setting feature(boolean sync, boolean keyed, String options) {
        return new Setting(sync, false, keyed, options + " commit.min-retry-wait=1ms", 3, new PlanLimits(2, 0));
    }

    static Setting of(int seed) {
        int turn = seed / 4;
        boolean keyed = seed % 4 < 2;
        boolean sync = seed % 2 == 0;
        List<String> targets = Stream.concat(
                        (keyed ? KEYED : KEYLESS).stream(),
                        FEATURES.stream()
                                .filter(feature -> feature.sync == sync && feature.keyed == keyed)
                                .map(Setting::options))
                .toList();
        return new Setting(
                sync,
                sync && (turn / 2 + seed / 2) % 2 == 1,
                keyed,
                targets.get(turn % targets.size()) + " commit.min-retry-wait=1ms",
                3 - turn % 2,
                turn % 3 == 1 ? PlanLimits.DEFAULT : new PlanLimits(2, 0));
    }
}
