package dev.lakeferry.sink.internal.paimon;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;

/**
 * Paimon's local files, but a file is replaced whole or not at all. Paimon writes tags, consumers and {@code _SUCCESS}
 * files in place, so a full disk or a crash leaves half of one, and every job that reads it fails from then on.
 */
@Internal
public class LocalFiles extends LocalFileIO {
    private static final long serialVersionUID = 1L;

    /** Any other file system stays as it is. */
    public static FileIO inPlaceOf(FileIO files) {
        return files.getClass() == LocalFileIO.class ? new LocalFiles() : files;
    }

    @Override
    public void overwriteFileUtf8(Path path, String content) throws IOException {
        Path temp = path.createTempPath();
        try {
            writeFile(temp, content, false);
            Files.move(toFile(temp).toPath(), toFile(path).toPath(), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            deleteQuietly(temp);
            throw e;
        }
    }
}
