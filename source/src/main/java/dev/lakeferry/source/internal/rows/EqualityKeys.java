package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** Reads the keys of equality delete files, and keeps those of small files, which many splits need. */
@Internal
public final class EqualityKeys {
    private static final int LARGEST_KEPT_FILE = 100_000;
    private static final long MOST_KEPT_BYTES = 16 << 20;
    private static final int BYTES_PER_ENTRY = 500;

    private record Read(StoredFile file, Types.StructType columns) {}

    /** Takes one key's fingerprint. */
    @FunctionalInterface
    interface KeyAction {
        void accept(long high, long low) throws IOException;
    }

    private final Map<Read, long[]> kept = new LinkedHashMap<>(16, 0.75f, true);
    private long keptBytes;

    void forEach(TableFiles files, StoredFile file, Schema columns, KeyAction action) throws IOException {
        if (file.rows() > LARGEST_KEPT_FILE) {
            read(files, file, columns, action);
            return;
        }
        var id = new Read(file, columns.asStruct());
        long[] keys = kept.get(id);
        if (keys == null) {
            LongStream.Builder all = LongStream.builder();
            read(files, file, columns, (high, low) -> all.add(high).add(low));
            keys = all.build().toArray();
            kept.put(id, keys);
            keptBytes += bytesOf(keys);
            for (Iterator<long[]> oldest = kept.values().iterator(); keptBytes > MOST_KEPT_BYTES; oldest.remove()) {
                keptBytes -= bytesOf(oldest.next());
            }
        }
        for (int i = 0; i < keys.length; i += 2) {
            action.accept(keys[i], keys[i + 1]);
        }
    }

    static Fingerprint fingerprint(Schema columns) {
        return new Fingerprint(FlinkTypes.rowType(columns, TimeMapping.MICROS));
    }

    private static void read(TableFiles files, StoredFile file, Schema columns, KeyAction action) throws IOException {
        Fingerprint key = fingerprint(columns);
        files.forEach(files.input(file).asEqualityKeys(), columns, (row, position) -> {
            key.take(row);
            action.accept(key.high(), key.low());
        });
    }

    private static long bytesOf(long[] keys) {
        return BYTES_PER_ENTRY + (long) keys.length * Long.BYTES;
    }
}
