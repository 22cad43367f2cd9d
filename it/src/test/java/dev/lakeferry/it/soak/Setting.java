package dev.lakeferry.it.soak;

import dev.lakeferry.source.model.PlanLimits;
import java.util.List;

/**
 * What one seed of the soak runs. Four seeds in a row are the sync job and the two connectors, keyed and keyless. The
 * target's options, the source's format version and the budget change after each four, in cycles of different lengths.
 *
 * @param options the target's
 * @param budget a small one makes every keyed step that removes rows take two waves, and every step several pages
 */
record Setting(boolean sync, boolean keyed, String options, int formatVersion, PlanLimits budget) {
    private static final List<String> KEYED = List.of(
            "bucket=2 deletion-vectors.enabled=true",
            "bucket=-1 dynamic-bucket.target-row-num=8 changelog-producer=lookup",
            "bucket=2",
            "bucket=-1 dynamic-bucket.target-row-num=8 deletion-vectors.enabled=true",
            "bucket=3 changelog-producer=lookup",
            "bucket=-1",
            "bucket=1 deletion-vectors.enabled=true changelog-producer=lookup");
    private static final List<String> KEYLESS = List.of("", "", "", "deletion-vectors.enabled=true", "");

    static Setting of(int seed) {
        int turn = seed / 4;
        boolean keyed = seed % 4 < 2;
        List<String> targets = keyed ? KEYED : KEYLESS;
        return new Setting(
                seed % 2 == 0,
                keyed,
                targets.get(turn % targets.size()) + " commit.min-retry-wait=1ms",
                3 - turn % 2,
                turn % 3 == 1 ? PlanLimits.DEFAULT : new PlanLimits(2, 0));
    }
}
