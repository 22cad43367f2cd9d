package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitions with odd values, and very many partitions. */
class PartitionsTest {
    private static final List<String> ODD = List.of(
            "Europe/Oslo",
            "../up",
            "a\\b",
            "a:b*?",
            "50%2F",
            "a=b",
            "nul\0",
            "tab\tand\nline",
            " ",
            "..",
            "x".repeat(253));

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "primary-key=p,k bucket=1 changelog-producer=lookup",
                "primary-key=p,k bucket=-1 deletion-vectors.enabled=true index-file-in-data-file-dir=true",
                "primary-key=p,k bucket=1 deletion-vectors.enabled=true write-buffer-size=192kb"
            })
    void anyPartitionValueCanBeUpdated(String options) throws Exception {
        FileStoreTable table = create(options);
        try (var writers = writers(table);
                var commit = table.newCommit("test")) {
            for (int version = 1; version <= 2; version++) {
                for (String value : ODD) {
                    for (int k = version - 1; k < 2; k++) {
                        writers.write(row(value, k, version), 0);
                    }
                }
                commit.commit(version, writers.prepareCommit(version));
            }
        }

        assertThat(PaimonTables.rows(table))
                .containsExactlyInAnyOrderElementsOf(ODD.stream()
                        .flatMap(value -> Stream.of(List.<Object>of(value, 0, 1), List.<Object>of(value, 1, 2)))
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({"x, 253", "/, 84"})
    void aValueTooLongForAFolderIsRefusedAtOnceAndAShorterOneIsWritten(String letter, int most) throws Exception {
        FileStoreTable table = create("");
        try (var writers = writers(table);
                var commit = table.newCommit("test")) {
            assertThatThrownBy(() -> writers.write(row(letter.repeat(most + 1), 1, 1), 0))
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith("Cannot write t: the value '" + letter)
                    .hasMessageContainingAll("partition column p", "Shorten the value");

            writers.write(row(letter.repeat(most), 1, 1), 0);
            commit.commit(1, writers.prepareCommit(1));
        }

        assertThat(PaimonTables.rows(table)).containsExactly(List.of(letter.repeat(most), 1, 1));
    }

    @Test
    void aBinaryPartitionIsFoundAgainOrRefused() throws Exception {
        Schema.Builder schema = Schema.newBuilder()
                .column("p", DataTypes.BYTES())
                .column("v", DataTypes.INT())
                .partitionKeys("p");
        FileStoreTable table = PaimonTables.load(PaimonTables.create(folder.resolve("t"), schema.build()));
        try (var writers = writers(table);
                var commit = table.newCommit("test")) {
            writers.write(GenericRow.of(new byte[] {1, '/', 0}, 1), 0);
            commit.commit(1, writers.prepareCommit(1));
            assertThatThrownBy(() -> writers.write(GenericRow.of(new byte[100], 1), 0))
                    .hasMessageContaining("Shorten the value");
        }

        assertThat(PaimonTables.rows(table)).containsExactly(List.of("012f00", 1));
        assertThatThrownBy(() -> TableSupport.check("theirs", schema.build()))
                .hasMessageContainingAll("partition column p", "Set partition.legacy-name=false");
    }

    /** The buffer has 256 pages, so that 300 partitions are to it what 5,000 are to the default. */
    @ParameterizedTest
    @ValueSource(strings = {"", "bucket=1 bucket-key=k", "primary-key=p,k bucket=1"})
    void morePartitionsThanPagesDoNotSpillRowByRow(String options) throws Exception {
        FileStoreTable table = create(options + " write-buffer-size=16mb file.format=avro");
        int partitions = 300;
        List<List<Object>> expected = new ArrayList<>();
        try (var writers = writers(table);
                var commit = table.newCommit("test")) {
            for (int version = 1; version <= 10; version++) {
                for (int p = 0; p < partitions; p++) {
                    writers.write(row("p" + p, 1, version), 0);
                    if (version == 10 || table.primaryKeys().isEmpty()) {
                        expected.add(List.of("p" + p, 1, version));
                    }
                }
            }
            assertThat(spillFiles()).isLessThan(10);
            commit.commit(1, writers.prepareCommit(1));
            assertThat(spillFiles()).isZero();
        }

        List<List<Object>> rows = new ArrayList<>(PaimonTables.rows(table));
        Comparator<List<Object>> byPartition = Comparator.comparing(row -> (String) row.get(0));
        rows.sort(byPartition);
        expected.sort(byPartition);
        assertThat(rows).isEqualTo(expected);
        assertThat(table.store().newScan().plan().files()).hasSize(partitions);
    }

    private long spillFiles() throws IOException {
        try (Stream<Path> files = Files.walk(Files.createDirectories(folder.resolve("spill")))) {
            return files.filter(Files::isRegularFile).count();
        }
    }

    private FileStoreTable create(String options) {
        return PaimonTables.load(PaimonTables.create(
                folder.resolve("t"),
                Schema.newBuilder()
                        .column("p", DataTypes.STRING())
                        .column("k", DataTypes.INT())
                        .column("v", DataTypes.INT())
                        .partitionKeys("p")
                        .options(PaimonTables.options(options))
                        .build()));
    }

    private BucketWriters writers(FileStoreTable table) {
        return new BucketWriters(table, "test", WriteMode.MERGE, new String[] {
            folder.resolve("spill").toString()
        });
    }

    private static InternalRow row(String partition, int k, int v) {
        return GenericRow.of(BinaryString.fromString(partition), k, v);
    }
}
