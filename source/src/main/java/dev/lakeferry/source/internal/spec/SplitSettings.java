package dev.lakeferry.source.internal.spec;

import dev.lakeferry.source.model.PlanLimits;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How files become splits. Where a size is null, the table's {@code read.split.*} property holds.
 *
 * @param limit the most rows to read; {@link #NO_LIMIT} for all
 * @param eventTime if given, each split is one file, and they are handed out in time order
 * @param trustKey whether the user vouches that no two rows share a key, so that no plan searches for them
 */
@Internal
public record SplitSettings(
        @Nullable Long splitSize,
        @Nullable Integer lookback,
        @Nullable Long openFileCost,
        long limit,
        @Nullable EventTime eventTime,
        PlanLimits limits,
        boolean trustKey)
        implements Serializable {
    public static final long NO_LIMIT = Long.MAX_VALUE;
    public static final SplitSettings DEFAULT = of(PlanLimits.DEFAULT, false);

    /** All rows, in splits of the table's sizes. */
    public static SplitSettings of(PlanLimits limits, boolean trustKey) {
        return new SplitSettings(null, null, null, NO_LIMIT, null, limits, trustKey);
    }
}
