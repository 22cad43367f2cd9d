package dev.lakeferry.source.internal.format;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** The bytes of a file that is being copied. While {@link #copying} is on, each that is read also goes to the copy. */
final class CopyingStream extends InputStream {
    private static final int BUFFER_BYTES = 1 << 20;

    private final SourceFile file;
    private final SeekableInputStream source;
    private final OutputStream copy;
    private final BooleanSupplier cancelled;
    private final byte[] buffer;
    private long bufferStart;
    private int next;
    private int limit;
    private boolean copying;

    /** The buffer's bytes from here to {@link #next} have been read, but not yet written. */
    private int unwritten;

    private long written;

    /** A failure to fetch or to write, which says nothing of the bytes. Parquet's parser would wrap it. */
    private @Nullable Exception failure;

    CopyingStream(SourceFile file, SeekableInputStream source, OutputStream copy, BooleanSupplier cancelled) {
        this.file = file;
        this.source = source;
        this.copy = copy;
        this.cancelled = cancelled;
        this.buffer = new byte[(int) Math.min(BUFFER_BYTES, length())];
    }

    long length() {
        return file.listed().bytes();
    }

    long position() {
        return bufferStart + next;
    }

    /** The length of the copy so far. */
    long copyPosition() {
        return written + (copying ? next - unwritten : 0);
    }

    void copying(boolean on) throws IOException {
        flush();
        copying = on;
    }

    /** Adds bytes to the copy that are not the file's. */
    void write(byte[] bytes) throws IOException {
        flush();
        guarded(() -> copy.write(bytes));
        written += bytes.length;
    }

    /** Goes to another byte, and copies none on the way. */
    void seek(long position) throws IOException {
        check(position >= 0 && position <= length(), "one of its parts lies outside it");
        flush();
        if (position < bufferStart || position > bufferStart + limit) {
            bufferStart = position;
            limit = 0;
        }
        next = (int) (position - bufferStart);
        unwritten = next;
    }

    @Override
    public int read() throws IOException {
        fill();
        return buffer[next++] & 0xFF;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        if (length == 0) {
            return 0;
        }
        fill();
        int count = Math.min(length, limit - next);
        System.arraycopy(buffer, next, bytes, offset, count);
        next += count;
        return count;
    }

    /** Goes past this many bytes, and adds them to the checksum if there is one. */
    void pass(long bytes, @Nullable CRC32 crc) throws IOException {
        check(bytes >= 0, "two of its parts overlap");
        for (long left = bytes; left > 0; ) {
            fill();
            int count = (int) Math.min(left, limit - next);
            if (crc != null) {
                crc.update(buffer, next, count);
            }
            next += count;
            left -= count;
        }
    }

    void check(boolean holds, String otherwise) throws IOException {
        if (!holds) {
            throw new IOException("At byte %s, %s.".formatted(position(), otherwise));
        }
    }

    /** Throws what a store has thrown, if one has. */
    void rethrowFailure() throws IOException {
        if (failure != null) {
            ExceptionUtils.rethrowIOException(failure);
        }
    }

    private void flush() throws IOException {
        if (copying && unwritten < next) {
            guarded(() -> copy.write(buffer, unwritten, next - unwritten));
            written += next - unwritten;
        }
        unwritten = next;
    }

    private void fill() throws IOException {
        if (next < limit) {
            return;
        } else if (position() == length()) {
            throw new EOFException("One of its parts runs past its end.");
        }
        flush();
        guarded(() -> {
            if (cancelled.getAsBoolean()) {
                throw new CancellationException();
            }
            bufferStart += limit;
            next = 0;
            unwritten = 0;
            source.seek(bufferStart);
            limit = file.reading(() -> source.readNBytes(buffer, 0, buffer.length));
        });
    }

    private void guarded(ThrowingRunnable<IOException> call) throws IOException {
        try {
            call.run();
        } catch (IOException | RuntimeException e) {
            failure = e;
            throw e;
        }
    }
}
