package dev.lakeferry.source.internal.rows;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Gives rows of one type 128 bits each, equal for equal rows. A row of at most 16 bytes with no null is its own
 * fingerprint. Any other gets the first half of its SHA-256, so memory per key is fixed whatever the key.
 */
@Internal
public final class Fingerprint {
    private static final int HEADER = 8;

    private final RowDataSerializer serializer;
    private final MessageDigest sha256;
    private long high;
    private long low;

    public Fingerprint(RowType type) {
        serializer = new RowDataSerializer(type);
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Sets {@link #high} and {@link #low}. */
    public void take(RowData row) {
        row.setRowKind(RowKind.INSERT);
        BinaryRowData binary = serializer.toBinaryRow(row);
        MemorySegment bytes = binary.getSegments()[0];
        int start = binary.getOffset();
        int size = binary.getSizeInBytes();
        if (size <= HEADER + 2 * Long.BYTES && bytes.getLong(start) == 0) {
            high = size > HEADER ? bytes.getLong(start + HEADER) : 0;
            low = size > HEADER + Long.BYTES ? bytes.getLong(start + HEADER + Long.BYTES) : 0;
        } else {
            sha256.update(bytes.getArray(), start, size);
            ByteBuffer digest = ByteBuffer.wrap(sha256.digest());
            high = digest.getLong();
            low = digest.getLong();
        }
    }

    public long high() {
        return high;
    }

    public long low() {
        return low;
    }
}
