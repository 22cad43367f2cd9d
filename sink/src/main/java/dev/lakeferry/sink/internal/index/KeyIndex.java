package dev.lakeferry.sink.internal.index;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.compression.CompressOptions;
import org.apache.paimon.io.cache.CacheManager;
import org.apache.paimon.lookup.sort.db.LocalKvDb;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.utils.FileIOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Maps keys to the numbers of their {@link Homes}. The first keys stay on the heap, and those that no longer fit go to
 * Paimon's key-value store on local disk. With a time to live all go there, since only that store frees expired keys.
 */
@Internal
public final class KeyIndex implements Closeable {
    /** The number of a key that has no home. */
    public static final int NOWHERE = -1;

    private static final double INDEX_SHARE_OF_CACHE = 0.5;

    private final File folder;
    private final long memory;
    private final long ttlMillis;
    private final LongSupplier clock;
    private final HeapKeys heap;
    private @Nullable CacheManager cache;
    private @Nullable LocalKvDb disk;

    /** The folder is made when it is first needed, and removed by {@link #close}. */
    public KeyIndex(File folder, long memory, @Nullable Duration ttl, LongSupplier clock) {
        this.folder = folder;
        this.memory = memory;
        this.ttlMillis = ttl == null ? Long.MAX_VALUE : ttl.toMillis();
        this.clock = clock;
        this.heap = new HeapKeys(ttl == null ? memory : 0);
    }

    public boolean expires() {
        return ttlMillis != Long.MAX_VALUE;
    }

    /** Whether a key that was last written at this time is forgotten by now. */
    public boolean isExpired(long writtenMillis) {
        return expires() && clock.getAsLong() - writtenMillis > ttlMillis;
    }

    public int get(byte[] key, int hash) throws IOException {
        int home = heap.get(key, hash);
        if (home != HeapKeys.ABSENT) {
            return home;
        }
        byte[] stored = disk == null ? null : disk.get(key);
        return stored == null || isExpired(stored)
                ? NOWHERE
                : ByteBuffer.wrap(stored).getInt();
    }

    /** Notes a key that is written now. */
    public void put(byte[] key, int hash, int home) throws IOException {
        put(key, hash, home, expires() ? clock.getAsLong() : 0);
    }

    public void put(byte[] key, int hash, int home, long writtenMillis) throws IOException {
        if (!heap.put(key, hash, home)) {
            ByteBuffer value = ByteBuffer.allocate(Integer.BYTES + (expires() ? Long.BYTES : 0))
                    .putInt(home);
            disk().put(key, (expires() ? value.putLong(writtenMillis) : value).array());
        }
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(disk, cache);
        FileIOUtils.deleteDirectoryQuietly(folder);
    }

    private boolean isExpired(byte[] stored) {
        return expires() && isExpired(ByteBuffer.wrap(stored).getLong(Integer.BYTES));
    }

    private LocalKvDb disk() {
        if (disk == null) {
            long share = Math.max(memory / 8, 64 << 10);
            cache = new CacheManager(new MemorySize(2 * share), INDEX_SHARE_OF_CACHE);
            disk = LocalKvDb.builder(folder)
                    .memTableFlushThreshold(share)
                    .cacheManager(cache)
                    .compressOptions(new CompressOptions("lz4", 1))
                    .bloomFilterFpp(0.01)
                    .expiredValuePredicate(expires() ? this::isExpired : null)
                    .build();
        }
        return disk;
    }
}
