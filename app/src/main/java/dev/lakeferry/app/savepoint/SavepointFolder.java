package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.Locations;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

/** Reads a savepoint's files, never writes them, and bounds how much of them is brought into memory. */
final class SavepointFolder {
    static final String METADATA = "_metadata";
    private static final int LIMIT_MB = 256;
    private static final int HEAD_BYTES = 1024;

    private final Path path;
    private final FileSystem files;
    private long budget = (long) LIMIT_MB << 20;

    /** Takes the folder or its metadata file, as a path or a URI. */
    SavepointFolder(String location) throws IOException {
        var given = new Path(Locations.normalize(location));
        files = given.getFileSystem();
        path = (given.getName().equals(METADATA) ? given.getParent() : given).makeQualified(files);
    }

    Path path() {
        return path;
    }

    byte[] readMetadata() throws IOException {
        if (!files.exists(new Path(path, METADATA))) {
            throw new FileNotFoundException(
                    files.exists(path) ? "It has no file " + METADATA + "." : "There is no such folder.");
        }
        return read(new StateBytes.InFile(METADATA, size(METADATA)));
    }

    byte[] read(StateBytes state) throws IOException {
        if (state instanceof StateBytes.InFile file) {
            charge(file.size());
            try (InputStream in = open(file)) {
                // The form that makes its own array would hold the bytes twice.
                byte[] bytes = new byte[(int) file.size()];
                int count = in.readNBytes(bytes, 0, bytes.length);
                return count == bytes.length ? bytes : Arrays.copyOf(bytes, count);
            }
        }
        ByteBuffer inline = ((StateBytes.Inline) state).bytes();
        byte[] bytes = new byte[inline.limit()];
        inline.get(0, bytes);
        return bytes;
    }

    /** Enough of a stream to hold its header. */
    byte[] readHead(StateBytes state) throws IOException {
        return read(
                state instanceof StateBytes.InFile file
                        ? new StateBytes.InFile(file.name(), Math.min(file.size(), HEAD_BYTES))
                        : state);
    }

    InputStream open(StateBytes.InFile file) throws IOException {
        return files.open(new Path(path, file.name()));
    }

    void requireWhole(StateBytes.InFile file) throws IOException {
        if (!files.exists(new Path(path, file.name()))) {
            throw new IOException("Its file %s is missing.".formatted(file.name()));
        }
        long size = size(file.name());
        if (size != file.size()) {
            throw new IOException("Its file %s has %s bytes, not %s.".formatted(file.name(), size, file.size()));
        }
    }

    /** Counts bytes that are about to be held in memory. */
    void charge(long bytes) throws IOException {
        budget -= bytes;
        if (budget < 0) {
            throw new SavepointException(
                    "Its metadata and its connectors' state pass the limit of %s MB.".formatted(LIMIT_MB),
                    "Let the job work off its pending splits, then take another savepoint.");
        }
    }

    private long size(String name) throws IOException {
        FileStatus status = files.getFileStatus(new Path(path, name));
        if (status.isDir()) {
            throw new IOException("Its %s is a folder, not a file.".formatted(name));
        }
        return status.getLen();
    }
}
