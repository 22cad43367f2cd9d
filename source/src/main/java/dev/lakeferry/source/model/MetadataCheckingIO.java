package dev.lakeferry.source.model;

import dev.lakeferry.common.Refusal;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The FileIO of a JDBC catalog. That catalog tries a metadata file again for a minute and a half, whatever is wrong with
 * it, unless it is not found. This looks at the file before the second try, and ends the tries if it is damaged.
 */
@SuppressWarnings("serial") // It never leaves its process.
final class MetadataCheckingIO implements FileIO {
    private static final class Load {
        final TableAddress table;

        @Nullable
        String lastOpened;

        Load(TableAddress table) {
            this.table = table;
        }
    }

    /** All tables of the catalog share this FileIO, and each is loaded on its caller's thread. */
    private static final ThreadLocal<@Nullable Load> LOAD = new ThreadLocal<>();

    private final FileIO files;

    MetadataCheckingIO(FileIO files) {
        this.files = files;
    }

    Table loading(TableAddress table, Supplier<Table> load) {
        LOAD.set(new Load(table));
        try {
            return load.get();
        } finally {
            LOAD.remove();
        }
    }

    @Override
    public InputFile newInputFile(String location) {
        Load load = LOAD.get();
        if (load != null && location.contains(".metadata.json")) {
            if (location.equals(load.lastOpened)) {
                try {
                    MetadataFile.checkInCatalog(load.table, files.newInputFile(location));
                } catch (Refusal damaged) {
                    throw new NotFoundException(damaged, "%s", damaged.getMessage());
                }
            }
            load.lastOpened = location;
        }
        return files.newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return files.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return files.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        files.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return files.properties();
    }

    @Override
    public void close() {
        files.close();
    }
}
