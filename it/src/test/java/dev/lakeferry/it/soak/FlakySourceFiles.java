package dev.lakeferry.it.soak;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Iceberg's local files, of which an armed fault makes one fail to open. */
public final class FlakySourceFiles implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
        if (Faults.of(location).strikes(Faults.Point.SOURCE_READ)) {
            throw new UncheckedIOException(new IOException("Input/output error (injected)"));
        }
        return org.apache.iceberg.Files.localInput(location);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        throw new UnsupportedOperationException("The source is never written to.");
    }

    @Override
    public void deleteFile(String location) {
        throw new UnsupportedOperationException("The source is never written to.");
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }
}
