package dev.lakeferry.source.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** Tables that other engines wrote, kept outside the project. A test that asks for one is skipped where they are absent. */
public final class SharedTables {
    private static final Path FOLDER = Path.of(System.getProperty("lakeferry.root", "."), "..", "shared", "tables")
            .toAbsolutePath()
            .normalize();

    private SharedTables() {}

    /** For {@code @MethodSource("dev.lakeferry.source.testing.SharedTables#names")}. */
    public static List<String> names() {
        return List.of(
                "iceberg_v2_delete_equality",
                "iceberg_v2_delete_equality_partitioned",
                "iceberg_v2_delete_equality_multi_eq_ids",
                "iceberg_v2_delete_equality_nulls",
                "iceberg_v2_delete_equality_partition_evolution",
                "iceberg_v2_equality_delete_schema_evolution",
                "iceberg_v3_deletion_vectors",
                "iceberg_v3_row_lineage",
                "iceberg_v3_all_types",
                "iceberg_v3_default_value_avro",
                "test_default_part",
                "trino_variant");
    }

    /** The table's newest metadata file. */
    public static Path metadataFile(String name) {
        assumeTrue(Files.isDirectory(FOLDER), "The shared tables are absent");
        Path metadata = FOLDER.resolve(name).resolve("metadata");
        int version = 1;
        while (Files.exists(metadata.resolve("v" + (version + 1) + ".metadata.json"))) {
            version++;
        }
        return metadata.resolve("v" + version + ".metadata.json");
    }

    public static Table load(String name) {
        return new BaseTable(new StaticTableOperations(metadataFile(name).toString(), new MappedFileIO()), name);
    }

    /** Finds the files, whose recorded paths are on another machine, in the local folder. Usable as {@code io-impl}. */
    public static final class MappedFileIO implements FileIO {
        private static final long serialVersionUID = 1L;

        @Override
        public InputFile newInputFile(String location) {
            String local = location.replaceFirst(
                    "^(hdfs://[^/]*)?/test-warehouse/(iceberg_test/hadoop_catalog/ice/)?", FOLDER + "/");
            return new Mapped(location, org.apache.iceberg.Files.localInput(local));
        }

        @Override
        public OutputFile newOutputFile(String location) {
            throw new UnsupportedOperationException("Cannot write " + location + ": the shared tables are read-only.");
        }

        @Override
        public void deleteFile(String location) {
            throw new UnsupportedOperationException("Cannot delete " + location + ": the shared tables are read-only.");
        }

        @Override
        public Map<String, String> properties() {
            return Map.of();
        }
    }

    private record Mapped(String location, InputFile local) implements InputFile {
        @Override
        public long getLength() {
            return local.getLength();
        }

        @Override
        public SeekableInputStream newStream() {
            return local.newStream();
        }

        @Override
        public boolean exists() {
            return local.exists();
        }
    }
}
