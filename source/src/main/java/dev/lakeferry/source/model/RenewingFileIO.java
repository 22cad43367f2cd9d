package dev.lakeferry.source.model;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestListFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The FileIO of every table that a {@link TableLoader} gives. It reads with the credentials of the newest load, so a
 * plan or a split may outlast those that a catalog vended for it.
 */
@SuppressWarnings("serial") // It never leaves its process.
final class RenewingFileIO implements FileIO {
    private final TableLoader loader;
    private final TableAddress address;

    RenewingFileIO(TableLoader loader, TableAddress address) {
        this.loader = loader;
        this.address = address;
    }

    static Refusal encrypted(TableAddress table, String location) {
        return new Refusal(
                "Cannot read Iceberg table %s: %s is encrypted, and Iceberg's table encryption is not supported. With an engine that has the keys, copy the rows into a table without 'encryption.key-id', and read that one."
                        .formatted(table, Secrets.withoutUserInfo(location)));
    }

    @Override
    public InputFile newInputFile(String location) {
        return input(location, files -> files.newInputFile(location));
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return input(location, files -> files.newInputFile(location, length));
    }

    @Override
    public InputFile newInputFile(ManifestListFile list) {
        checkPlain(list.location(), list.encryptionKeyID());
        return newInputFile(list.location());
    }

    @Override
    public InputFile newInputFile(ManifestFile manifest) {
        checkPlain(manifest.path(), manifest.keyMetadata());
        return newInputFile(manifest.path(), manifest.length());
    }

    @Override
    public InputFile newInputFile(DataFile file) {
        checkPlain(file.location(), file.keyMetadata());
        return newInputFile(file.location(), file.fileSizeInBytes());
    }

    @Override
    public InputFile newInputFile(DeleteFile file) {
        checkPlain(file.location(), file.keyMetadata());
        return newInputFile(file.location(), file.fileSizeInBytes());
    }

    private void checkPlain(String location, @Nullable Object key) {
        if (key != null) {
            throw encrypted(address, location);
        }
    }

    private InputFile input(String location, Function<FileIO, InputFile> opener) {
        loader.noteRead();
        return new RenewingInputFile(loader, location, opener);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return loader.newest().io().newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        loader.newest().io().deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return loader.newest().io().properties();
    }
}
