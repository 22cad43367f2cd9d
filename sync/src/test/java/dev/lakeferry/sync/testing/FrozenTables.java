package dev.lakeferry.sync.testing;

import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.util.CompressionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.hadoop.HadoopTables;

/**
 * An archive of sources and targets that a release wrote, unpacked into a folder. Iceberg records absolute paths, so the sources
 * were written under {@code viewfs://frozen/lake}, which Hadoop mounts on whatever folder the test has.
 */
public record FrozenTables(Path folder) {
    public static final String LAKE = "viewfs://frozen/lake/";

    public static FrozenTables unpack(String name, Path folder) throws IOException {
        Path archive = folder.resolve("frozen.zip");
        try (var frozen = FrozenTables.class.getResourceAsStream("/frozen/" + name)) {
            Files.copy(frozen, archive);
        }
        CompressionUtils.extractZipFileWithPermissions(archive.toString(), folder.toString());
        return new FrozenTables(folder);
    }

    public TestTable source(String name) {
        return new TestTable(lake().load(LAKE + name));
    }

    public HadoopTables lake() {
        var hadoop = new Configuration();
        mount().forEach(hadoop::set);
        return new HadoopTables(hadoop);
    }

    public Path target(String name) {
        return folder.resolve("warehouse/shop.db").resolve(name);
    }

    public Map<String, String> sourceSettings() {
        return mount().entrySet().stream()
                .collect(Collectors.toMap(setting -> "hadoop." + setting.getKey(), Map.Entry::getValue));
    }

    private Map<String, String> mount() {
        return Map.of(
                "fs.viewfs.mounttable.frozen.link./lake",
                folder.resolve("lake").toUri().toString(),
                "fs.viewfs.impl.disable.cache",
                "true",
                "fs.file.impl",
                FastLocalFileSystem.class.getName(),
                "fs.file.impl.disable.cache",
                "true");
    }
}
