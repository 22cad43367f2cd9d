package dev.lakeferry.sink.internal.paimon;

import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;

/** The sink's own reads of a table, where a file that is skipped would lose or repeat rows. */
@Internal
public final class StrictReads {
    private StrictReads() {}

    /** The table without its options that skip lost or corrupt files. */
    public static FileStoreTable of(FileStoreTable table) {
        return table.copyWithoutTimeTravel(Map.of(
                CoreOptions.SCAN_IGNORE_LOST_FILE.key(), "false", CoreOptions.SCAN_IGNORE_CORRUPT_FILE.key(), "false"));
    }
}
