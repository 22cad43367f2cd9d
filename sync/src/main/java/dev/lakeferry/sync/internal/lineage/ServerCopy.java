package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.source.engine.S3Object;
import java.io.InputStream;
import java.util.concurrent.Callable;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has S3 copy the files of one step, for {@link FileCopier}, if both tables are in one store. Names cannot tell that, so the
 * target writes an empty object, and the source's client must see it. After any failure, files are uploaded.
 */
final class ServerCopy {
    /** A smaller file is uploaded in less time than these requests take. */
    static final long FEWEST_BYTES = 4 << 20;
    /** What S3 copies in one request. */
    static final long MOST_BYTES = 5L << 30;

    private static final Logger LOG = LoggerFactory.getLogger(ServerCopy.class);

    private boolean oneStore;
    private boolean readable;
    private boolean ruledOut;

    /** Whether the file may be copied to this new path. If not, nothing is left there. */
    boolean reaches(S3Object source, FileIO target, Path path) {
        if (!oneStore && !ruledOut && S3Object.isOnS3(path.toString())) {
            oneStore = attempt(target, path, () -> {
                target.newOutputStream(path, false).close();
                return source.isPlain(path.toString());
            });
        }
        return oneStore && !ruledOut;
    }

    /** False, with nothing left at the path, if it failed. */
    boolean copy(S3Object source, long bytes, FileIO target, Path path) {
        return attempt(target, path, () -> {
            source.copyTo(path.toString());
            // A copy may belong to the source's account. Once one has been read, reading each footer is check enough.
            if (!readable) {
                try (InputStream in = target.newInputStream(path)) {
                    readable = in.read() >= 0 && target.getFileSize(path) == bytes;
                }
            }
            return readable;
        });
    }

    private boolean attempt(FileIO target, Path path, Callable<Boolean> call) {
        try {
            if (call.call()) {
                return true;
            }
        } catch (Exception e) {
            // The store's own words could quote a key.
            LOG.info(
                    "Uploading files, since the store did not copy to {}: {}.",
                    path,
                    ExceptionUtils.getRootCause(e).getClass().getSimpleName());
        }
        ruledOut = true;
        target.deleteQuietly(path);
        return false;
    }
}
