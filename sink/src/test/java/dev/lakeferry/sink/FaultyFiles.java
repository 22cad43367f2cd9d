package dev.lakeferry.sink;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.paimon.Snapshot;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileIOLoader;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.fs.local.LocalFileIO;

/** Local files under the scheme {@code faulty:}, where a test stands between a commit and its snapshot file. */
public final class FaultyFiles implements FileIOLoader {
    private static final Map<String, Fault> FAULTS = new ConcurrentHashMap<>();

    interface Fault {
        /** The snapshot exists once {@code write} has run. */
        void on(Snapshot snapshot, Write write) throws IOException;
    }

    interface Write {
        void run() throws IOException;
    }

    /** Ends a task as the loss of its process would: whoever meets it can read no more files, so cannot retry. */
    static final class Crash extends Error {}

    static PaimonTable at(java.nio.file.Path folder, Fault fault) {
        FAULTS.put(folder.toString(), fault);
        return PaimonTable.at("faulty:" + folder);
    }

    @Override
    public String getScheme() {
        return "faulty";
    }

    @Override
    public FileIO load(Path path) {
        return new Files();
    }

    private static final class Files extends LocalFileIO {
        // By thread, since all tasks of a process share one FileIO, also across a restart.
        private static final ThreadLocal<Boolean> CRASHED = ThreadLocal.withInitial(() -> false);

        @Override
        public SeekableInputStream newInputStream(Path path) throws IOException {
            if (CRASHED.get()) {
                throw new Crash();
            }
            return super.newInputStream(path);
        }

        @Override
        public boolean tryToWriteAtomic(Path path, String content) throws IOException {
            if (!path.getName().startsWith("snapshot-")) {
                return super.tryToWriteAtomic(path, content);
            }
            if (CRASHED.get()) {
                throw new Crash();
            }
            boolean[] written = {false};
            try {
                FAULTS.get(path.getParent().getParent().toUri().getPath())
                        .on(Snapshot.fromJson(content), () -> written[0] = super.tryToWriteAtomic(path, content));
            } catch (Crash e) {
                CRASHED.set(true);
                throw e;
            }
            return written[0];
        }
    }
}
