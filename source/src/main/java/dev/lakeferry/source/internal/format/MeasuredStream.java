package dev.lakeferry.source.internal.format;

import java.io.EOFException;
import java.io.IOException;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A store's stream that must have a given length. The end is checked by the first read that reaches it, which costs no
 * request of its own, since Parquet and ORC start there. They then go back and forth, so a jump to near the end fetches
 * the whole end, or all of a small file, in one request.
 */
final class MeasuredStream extends SeekableInputStream {
    static final int SMALL_FILE_BYTES = 1 << 20;
    private static final int TAIL_BYTES = 128 << 10;

    private final SeekableInputStream store;
    private final long tailStart;
    private byte @Nullable [] tail;
    private final long length;
    private final Runnable onStoreFailure;
    private final byte[] single = new byte[1];
    private long position;
    private long storePosition;
    private boolean endChecked;

    /**
     * @param keepsTail false for a file of which each reader wants one small part
     * @param onStoreFailure told apart from the exception, which a format's reader may wrap or replace
     */
    MeasuredStream(SeekableInputStream store, long length, boolean keepsTail, Runnable onStoreFailure) {
        this.store = store;
        this.length = length;
        this.tailStart = !keepsTail ? length : length <= SMALL_FILE_BYTES ? 0 : length - TAIL_BYTES;
        this.onStoreFailure = onStoreFailure;
    }

    @Override
    public long getPos() {
        return position;
    }

    @Override
    public void seek(long offset) throws IOException {
        // A damaged offset is the file's fault, so the store never sees it.
        if (offset < 0 || offset > length) {
            throw new EOFException("It has no byte %s.".formatted(offset));
        }
        position = offset;
    }

    @Override
    public int read() throws IOException {
        return read(single, 0, 1) < 0 ? -1 : single[0] & 0xFF;
    }

    @Override
    public int read(byte[] bytes, int offset, int count) throws IOException {
        if (count == 0 || position == length) {
            return count == 0 ? 0 : -1;
        }
        if (tail == null && position >= tailStart && position != storePosition) {
            tail = fetchTail();
        }
        int read = (int) Math.min(count, length - position);
        if (tail != null && position >= tailStart) {
            System.arraycopy(tail, (int) (position - tailStart), bytes, offset, read);
        } else {
            read = fetch(position, bytes, offset, read);
        }
        position += read;
        return read;
    }

    private byte[] fetchTail() throws IOException {
        byte[] bytes = new byte[(int) (length - tailStart)];
        for (int done = 0; done < bytes.length; ) {
            done += fetch(tailStart + done, bytes, done, bytes.length - done);
        }
        return bytes;
    }

    private int fetch(long from, byte[] bytes, int offset, int count) throws IOException {
        try {
            if (storePosition != from) {
                store.seek(from);
            }
            int read = store.read(bytes, offset, count);
            if (read < 0) {
                // Not an EOFException, which Avro takes for the proper end.
                throw new IOException("The store ended it at byte %s of %s.".formatted(from, length));
            }
            storePosition = from + read;
            if (storePosition == length && !endChecked) {
                if (store.read() >= 0) {
                    throw new IOException("The store gave more than its %s bytes.".formatted(length));
                }
                endChecked = true;
            }
            return read;
        } catch (IOException | RuntimeException e) {
            storePosition = -1;
            onStoreFailure.run();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
