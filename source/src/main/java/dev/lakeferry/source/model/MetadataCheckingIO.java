package dev.lakeferry.source.model;

import dev.lakeferry.common.Refusal;
import java.util.Map;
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
    private final TableAddress address;
    private final FileIO files;
    private volatile @Nullable String lastOpened;

    MetadataCheckingIO(TableAddress address, FileIO files) {
        this.address = address;
        this.files = files;
    }

    void startLoad() {
        lastOpened = null;
    }

    @Override
    public InputFile newInputFile(String location) {
        if (location.contains(".metadata.json")) {
            if (location.equals(lastOpened)) {
                try {
                    MetadataFile.checkInCatalog(address, files.newInputFile(location));
                } catch (Refusal damaged) {
                    throw new NotFoundException(damaged, "%s", damaged.getMessage());
                }
            }
            lastOpened = location;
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
