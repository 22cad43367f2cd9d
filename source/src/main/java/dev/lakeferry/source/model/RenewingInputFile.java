package dev.lakeferry.source.model;

import java.io.IOException;
import java.lang.ref.Reference;
import java.util.function.Function;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file that answers a failure by getting new credentials and going on at the same byte, so its reader never notices.
 * Each store words an expiry in its own way, so any failure is taken for one.
 */
final class RenewingInputFile implements InputFile {
    // For each call. A catalog that caches credentials may once hand out some that are just about to expire.
    private static final int MOST_RENEWALS = 2;

    private final TableLoader loader;
    private final String location;
    private final Function<FileIO, InputFile> opener;
    private long length = -1;

    RenewingInputFile(TableLoader loader, String location, Function<FileIO, InputFile> opener) {
        this.loader = loader;
        this.location = location;
        this.opener = opener;
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public long getLength() {
        if (length < 0) {
            length = renewing(table -> opener.apply(table.io()).getLength());
        }
        return length;
    }

    @Override
    public boolean exists() {
        return renewing(table -> opener.apply(table.io()).exists());
    }

    @Override
    public SeekableInputStream newStream() {
        return renewing(RenewingStream::new);
    }

    @Override
    public String toString() {
        return location;
    }

    private <T> T renewing(Function<Table, T> call) {
        for (int renewals = 0; ; renewals++) {
            Table table = loader.newest();
            try {
                return call.apply(table);
            } catch (RuntimeException e) {
                if (renewals == MOST_RENEWALS || !loader.renew(table, e)) {
                    throw e;
                }
            } finally {
                Reference.reachabilityFence(table);
            }
        }
    }

    private final class RenewingStream extends SeekableInputStream {
        private Table table;
        private @Nullable SeekableInputStream stream;
        private long position;
        private boolean closed;

        RenewingStream(Table table) {
            this.table = table;
            this.stream = opener.apply(table.io()).newStream();
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void seek(long to) throws IOException {
            position = resuming(in -> {
                in.seek(to);
                return to;
            });
        }

        @Override
        public int read() throws IOException {
            int value = resuming(SeekableInputStream::read);
            position += value < 0 ? 0 : 1;
            return value;
        }

        @Override
        public int read(byte[] bytes, int offset, int wanted) throws IOException {
            int count = resuming(in -> in.read(bytes, offset, wanted));
            position += Math.max(count, 0);
            return count;
        }

        private <T> T resuming(FunctionWithException<SeekableInputStream, T, IOException> call) throws IOException {
            if (closed) {
                throw new IOException("Cannot read %s: its stream is closed.".formatted(location));
            }
            for (int renewals = 0; ; renewals++) {
                try {
                    if (stream == null) {
                        table = loader.newest();
                        stream = opener.apply(table.io()).newStream();
                        stream.seek(position);
                    }
                    return call.apply(stream);
                } catch (IOException | RuntimeException e) {
                    drop();
                    if (renewals == MOST_RENEWALS || !loader.renew(table, e)) {
                        throw e;
                    }
                }
            }
        }

        /** Nothing is lost if a stream that was only read fails to close, as one with expired credentials may. */
        private void drop() {
            IOUtils.closeQuietly(stream);
            stream = null;
        }

        @Override
        public void close() {
            closed = true;
            drop();
        }
    }
}
