package dev.lakeferry.sync.internal.table;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BranchManager;

/**
 * Why a job of many tables is not getting on with this one. It is a file in the target's folder, where {@code status} finds it
 * from any machine.
 */
@Internal
public final class LastFailure {
    private LastFailure() {}

    /** Empty once a sync has got past it. */
    public static Optional<String> read(FileStoreTable target) {
        try {
            return target.fileIO().readOverwrittenFileUtf8(path(target));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The message must hold no secret. */
    public static void write(FileStoreTable target, String message) throws IOException {
        target.fileIO().overwriteFileUtf8(path(target), message);
    }

    public static void clear(FileStoreTable target) throws IOException {
        if (target.fileIO().exists(path(target))) {
            target.fileIO().deleteQuietly(path(target));
        }
    }

    private static Path path(FileStoreTable target) {
        return new Path(
                BranchManager.branchPath(target.location(), target.coreOptions().branch()), "lakeferry-failure");
    }
}
