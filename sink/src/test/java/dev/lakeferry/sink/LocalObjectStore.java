package dev.lakeferry.sink;

import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileIOLoader;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;

/** Local files under {@code s3p:}, one of S3's schemes, that call themselves an object store. */
public final class LocalObjectStore implements FileIOLoader {
    @Override
    public String getScheme() {
        return "s3p";
    }

    @Override
    public FileIO load(Path path) {
        return new Files();
    }

    private static final class Files extends LocalFileIO {
        @Override
        public boolean isObjectStore() {
            return true;
        }
    }
}
