package dev.lakeferry.source.testing;

import dev.lakeferry.source.IcebergTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** An {@code io-impl} for local files that counts what is opened, and fails on demand. It cannot write. */
public final class WatchedIO implements FileIO {
    public static final String SECRET = "planted-s3cr3t";

    private static final long serialVersionUID = 1L;
    private static final Map<String, Watch> WATCHES = new ConcurrentHashMap<>();

    private Map<String, String> properties = Map.of();

    /** What the sources on {@link #address} do with one table's files. */
    public static final class Watch {
        private final String id = UUID.randomUUID().toString();
        private final TestTable table;
        private final Queue<String> opened = new ConcurrentLinkedQueue<>();
        private final AtomicInteger open = new AtomicInteger();
        private volatile Predicate<String> failing = path -> false;

        public Watch(TestTable table) {
            this.table = table;
            WATCHES.put(id, this);
        }

        public Map<String, String> properties() {
            return Map.of("io-impl", WatchedIO.class.getName(), "watch", id, "s3.secret-access-key", SECRET);
        }

        public IcebergTable address() {
            return IcebergTable.at(table.location(), properties());
        }

        /** The paths that were opened and have this text in them, once for each time. */
        public List<String> opened(String part) {
            return opened.stream().filter(path -> path.contains(part)).toList();
        }

        public int stillOpen() {
            return open.get();
        }

        /** Opening such a path fails, with a message that quotes all settings. */
        public void fail(Predicate<String> paths) {
            failing = paths;
        }
    }

    @Override
    public void initialize(Map<String, String> given) {
        properties = given;
    }

    @Override
    public Map<String, String> properties() {
        return properties;
    }

    @Override
    public InputFile newInputFile(String location) {
        return new Watched(location, Files.localInput(location), WATCHES.get(properties.get("watch")));
    }

    @Override
    public OutputFile newOutputFile(String location) {
        throw new UnsupportedOperationException("A source must not write " + location);
    }

    @Override
    public void deleteFile(String location) {
        throw new UnsupportedOperationException("A source must not delete " + location);
    }

    private record Watched(String location, InputFile local, Watch watch) implements InputFile {
        @Override
        public long getLength() {
            return local.getLength();
        }

        @Override
        public boolean exists() {
            return local.exists();
        }

        @Override
        public SeekableInputStream newStream() {
            if (watch.failing.test(location)) {
                throw new UncheckedIOException(new IOException("The store is down for " + watch.properties()));
            }
            var stream = new Counted(local.newStream(), watch.open);
            watch.opened.add(location);
            return stream;
        }
    }

    private static final class Counted extends SeekableInputStream {
        private final SeekableInputStream in;
        private final AtomicInteger open;
        private final AtomicBoolean closed = new AtomicBoolean();

        Counted(SeekableInputStream in, AtomicInteger open) {
            this.in = in;
            this.open = open;
            open.incrementAndGet();
        }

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
            return in.read();
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return in.read(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
            if (!closed.getAndSet(true)) {
                open.decrementAndGet();
            }
            in.close();
        }
    }
}
