package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.sink.internal.paimon.PaimonRelease;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.index.IndexFileMetaV3Deserializer;
import org.apache.paimon.index.IndexFileMetaV4Deserializer;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileMetaWriteColsLegacySerializer;
import org.apache.paimon.types.RowType;

/** Checks every length in a stored commit message, as Paimon's reader trusts them all. */
@Internal
public final class MessageBounds {
    private static final int OLDEST = 10;
    private static final int NEWEST = PaimonRelease.NEWEST_MESSAGE_VERSION;

    private MessageBounds() {}

    /** Passes over one message, and returns its length. */
    public static int check(int version, StateReader in) throws IOException {
        if (version < OLDEST || version > NEWEST) {
            throw new IOException(
                    "Cannot restore Paimon commit message version %s: this release reads %s to %s, which Paimon 1.3 to 2.1 write."
                            .formatted(version, OLDEST, NEWEST));
        }
        RowType dataFile = version >= 13 ? DataFileMeta.SCHEMA : DataFileMetaWriteColsLegacySerializer.SCHEMA;
        RowType indexFile =
                switch (version) {
                    case 10 -> IndexFileMetaV3Deserializer.SCHEMA;
                    case 11 -> IndexFileMetaV4Deserializer.SCHEMA;
                    default -> IndexFileMeta.SCHEMA;
                };
        int start = in.getPosition();
        // The partition, the bucket and the number of buckets.
        in.readBlob();
        in.readInt();
        in.readNullable(in::readInt);
        // What was written, then what was compacted: each has three lists of data files and two of index files.
        for (int increment = 0; increment < 2; increment++) {
            for (RowType type : List.of(dataFile, dataFile, dataFile, indexFile, indexFile)) {
                for (byte[] row : in.readList(in::readBlob)) {
                    RowBounds.check(row, type);
                }
            }
        }
        if (version >= 14) {
            // The snapshot to check for conflicts from.
            in.readNullable(in::readLong);
        }
        return in.getPosition() - start;
    }
}
