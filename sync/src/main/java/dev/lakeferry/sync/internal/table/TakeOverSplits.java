package dev.lakeferry.sync.internal.table;

import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitSerializer;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The splits that a stock job had yet to read when it stopped, which are the first step of a take-over. It travels with the job and is not stored.
 *
 * @param snapshotId null if the stock job had read nothing
 * @param lastStockCommit the Paimon snapshot that the splits' rows go on top of, or 0
 */
@Internal
public record TakeOverSplits(@Nullable Long snapshotId, List<byte[]> packed, long lastStockCommit)
        implements Serializable {

    public static TakeOverSplits of(@Nullable Long snapshotId, List<IcebergSplit> splits, long lastStockCommit)
            throws IOException {
        List<byte[]> packed = new ArrayList<>();
        for (IcebergSplit split : splits) {
            packed.add(new SplitSerializer().serialize(split));
        }
        return new TakeOverSplits(snapshotId, packed, lastStockCommit);
    }

    public TakeOverSplits after(long paimonSnapshot) {
        return new TakeOverSplits(snapshotId, packed, paimonSnapshot);
    }

    public List<IcebergSplit> splits() throws IOException {
        var serializer = new SplitSerializer();
        List<IcebergSplit> splits = new ArrayList<>();
        for (byte[] split : packed) {
            splits.add(serializer.deserialize(serializer.getVersion(), split));
        }
        return splits;
    }
}
