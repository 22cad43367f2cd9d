package dev.lakeferry.source.model;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Tells {@link TableFolder} whether a table is still at one version, and opens no file for it. The hint alone cannot tell, since a
 * commit is complete without it, and a table that was dropped and made again can have the same.
 */
final class FolderWatch {
    /** If two are equal, nothing was committed between them. */
    record Stamp(long written, long bytes, long hintWritten) {}

    private final Path current;
    private final Path hint;
    private final List<Path> next;
    private final Configuration hadoop;
    private @Nullable FileSystem files;

    FolderWatch(Path current, int version, Path hint, Configuration hadoop) {
        this.current = current;
        this.hint = hint;
        this.next = Stream.of("v%s.metadata.json", "v%s.gz.metadata.json", "v%s.metadata.json.gz")
                .map(name -> new Path(current.getParent(), name.formatted(version + 1)))
                .toList();
        this.hadoop = hadoop;
    }

    /** Null if there is a later version, or if only a load can tell. */
    @Nullable
    Stamp stamp() {
        try {
            files = files == null ? current.getFileSystem(hadoop) : files;
            for (Path later : next) {
                if (files.exists(later)) {
                    return null;
                }
            }
            FileStatus file = files.getFileStatus(current);
            return new Stamp(file.getModificationTime(), file.getLen(), hintWritten(files));
        } catch (IOException goneOrUnreachable) {
            files = null;
            return null;
        }
    }

    private long hintWritten(FileSystem store) throws IOException {
        try {
            return store.getFileStatus(hint).getModificationTime();
        } catch (FileNotFoundException none) {
            return -1;
        }
    }
}
