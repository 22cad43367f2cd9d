package dev.lakeferry.it.catalog;

import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** An {@code io-impl} for local files whose vended credential is good for only so many bytes. It cannot write. */
public final class ExpiringIO implements FileIO {
    private static final long serialVersionUID = 1L;
    private static final Map<String, AtomicLong> BYTES_LEFT = new ConcurrentHashMap<>();

    private String credential = "none";
    private volatile boolean closed;

    /** The settings that a catalog vends. */
    static Map<String, String> vend(long bytes) {
        String credential = UUID.randomUUID().toString();
        BYTES_LEFT.put(credential, new AtomicLong(bytes));
        return Map.of("io-impl", ExpiringIO.class.getName(), "session-token", credential);
    }

    @Override
    public void initialize(Map<String, String> properties) {
        credential = properties.getOrDefault("session-token", credential);
    }

    @Override
    public InputFile newInputFile(String location) {
        return new Guarded(location, Files.localInput(location), this);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        throw new UnsupportedOperationException(location);
    }

    @Override
    public void deleteFile(String location) {
        throw new UnsupportedOperationException(location);
    }

    @Override
    public void close() {
        closed = true;
    }

    private void spend(int bytes) {
        if (closed) {
            throw new IllegalStateException("Connection pool shut down");
        }
        if (BYTES_LEFT.get(credential).getAndAdd(-bytes) <= 0) {
            throw new IllegalStateException("The provided token has expired.");
        }
    }

    private record Guarded(String location, InputFile local, ExpiringIO io) implements InputFile {
        @Override
        public long getLength() {
            io.spend(0);
            return local.getLength();
        }

        @Override
        public boolean exists() {
            io.spend(0);
            return local.exists();
        }

        @Override
        public SeekableInputStream newStream() {
            io.spend(0);
            SeekableInputStream in = local.newStream();
            return new SeekableInputStream() {
                @Override
                public long getPos() throws IOException {
                    return in.getPos();
                }

                @Override
                public void seek(long position) throws IOException {
                    in.seek(position);
                }

                @Override
                public int read() throws IOException {
                    int value = in.read();
                    io.spend(1);
                    return value;
                }

                /** A read that fails has already moved the stream on. */
                @Override
                public int read(byte[] bytes, int offset, int length) throws IOException {
                    int count = in.read(bytes, offset, Math.min(length, 512));
                    io.spend(count);
                    return count;
                }

                @Override
                public void close() throws IOException {
                    in.close();
                }
            };
        }
    }
}
