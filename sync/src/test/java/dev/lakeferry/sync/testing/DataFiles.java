package dev.lakeferry.sync.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;

/** The data files of a target, by name, with their sizes. */
public record DataFiles(Map<String, Long> sizes) {
    /** Those of the latest snapshot. */
    public static DataFiles of(FileStoreTable table) {
        return new DataFiles(table.store().newScan().plan().files().stream()
                .collect(Collectors.toMap(
                        ManifestEntry::fileName, entry -> entry.file().fileSize())));
    }

    /** Those in the folder, whether a snapshot has them or not. */
    public static List<Path> onDisk(Path table) throws IOException {
        try (Stream<Path> files = Files.walk(table)) {
            return files.filter(file -> file.getFileName().toString().matches("data-.*\\.parquet"))
                    .sorted()
                    .toList();
        }
    }

    public DataFiles notIn(DataFiles other) {
        Map<String, Long> left = new HashMap<>(sizes);
        left.keySet().removeAll(other.sizes.keySet());
        return new DataFiles(left);
    }

    public int count() {
        return sizes.size();
    }

    public long bytes() {
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }
}
