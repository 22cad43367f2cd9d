package dev.lakeferry.sink.engine;

import static dev.lakeferry.sink.engine.Twins.writers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the sort buffer and the Parquet encoder end: huge rows, tiny buffers, wide files and other options. */
class FastPathsLimitsTest {
    @TempDir
    Path folder;

    @Test
    void aRowLargerThanTheBufferIsWrittenAndSpillFilesGoWithTheFlush() throws Exception {
        FileStoreTable table = Twins.create(
                folder.resolve("t"),
                Schema.newBuilder()
                        .column("k", DataTypes.INT())
                        .column("v", DataTypes.STRING())
                        .primaryKey("k"),
                "bucket=1 write-buffer-size=256kb spill-compression=none");
        String large = "x".repeat(1 << 20);
        try (var writers = writers(table, folder);
                var commit = table.newCommit("test")) {
            for (int k : List.of(3, 1, 2)) {
                writers.write(GenericRow.of(k, BinaryString.fromString(large + k)), 0);
            }
            assertThat(spillFiles()).isEqualTo(2);
            commit.commit(1, writers.prepareCommit(1));
            assertThat(spillFiles()).isZero();
        }
        assertThat(PaimonTables.rows(table))
                .containsExactly(List.of(1, large + 1), List.of(2, large + 2), List.of(3, large + 3));
    }

    /** Paimon's encoder counts the unencoded bytes of each column, and ours does not. */
    @ParameterizedTest
    @CsvSource({
        "false, '', true",
        "true, bucket=1, true",
        "true, bucket=1 full-compaction.delta-commits=1, true",
        "false, parquet.page.size=9999, true",
        "false, lakeferry.fast-paths=false, false",
        "true, bucket=1 lakeferry.fast-paths=FALSE, false",
        "false, parquet.bloom.filter.enabled=true, false",
        "true, bucket=1 parquet.writer.version=v2, false"
    })
    void ourEncoderWritesUnlessAnOptionNeedsPaimons(boolean keyed, String options, boolean ours) throws Exception {
        FileStoreTable table = Twins.create(folder.resolve("t"), keyed ? longs().primaryKey("k") : longs(), options);
        try (var writers = writers(table, folder);
                var commit = table.newCommit("test")) {
            for (long id = 1; id <= 2; id++) {
                writers.write(GenericRow.of(1L, id), 0);
                commit.commit(id, writers.prepareCommit(id));
            }
        }
        List<ColumnChunkMetaData> chunks = new ArrayList<>();
        PageChecks.forEachFile(
                table, file -> chunks.addAll(file.getFooter().getBlocks().get(0).getColumns()));
        assertThat(chunks).isNotEmpty().allMatch(chunk -> ours == (chunk.getSizeStatistics() == null));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRowOfAnotherSchemaIsNotWritten(boolean keyed) {
        FileStoreTable table = keyed
                ? Twins.create(folder.resolve("t"), longs().primaryKey("k"), "bucket=1")
                : Twins.create(folder.resolve("t"), longs(), "");
        try (var writers = writers(table, folder)) {
            assertThatThrownBy(() -> writers.write(GenericRow.of(1L), 0)).hasMessageContaining("another schema");
        }
    }

    @ParameterizedTest
    @CsvSource({"write-buffer-size=256, 256 bytes", "spill-compression=snappy, snappy"})
    void aBufferThatCannotWorkIsRefusedAtTheFirstRow(String option, String message) {
        try (var writers =
                writers(Twins.create(folder.resolve("t"), longs().primaryKey("k"), "bucket=1 " + option), folder)) {
            assertThatThrownBy(() -> writers.write(GenericRow.of(1L, 1L), 0)).hasMessageContaining(message);
        }
    }

    @Test
    void aBufferSmallerThanOneChunkStillHoldsManyRows() throws Exception {
        FileStoreTable table = Twins.create(
                folder.resolve("t"), longs().primaryKey("k"), "bucket=1 write-buffer-size=64kb page-size=4kb");
        try (var writers = writers(table, folder)) {
            for (long k = 0; k < 10_000; k++) {
                writers.write(GenericRow.of(k, k), 0);
            }
            assertThat(spillFiles()).isBetween(1L, 10L);
        }
    }

    @Test
    void aWideFileGetsSmallerPages() throws Exception {
        Schema.Builder schema = Schema.newBuilder();
        IntStream.range(0, 400).forEach(i -> schema.column("c" + i, DataTypes.INT()));
        FileStoreTable table = Twins.create(folder.resolve("t"), schema, "");
        try (var writers = writers(table, folder);
                var commit = table.newCommit("test")) {
            for (int row = 0; row < 5_000; row++) {
                writers.write(GenericRow.of(Collections.nCopies(400, row % 3).toArray()), 0);
            }
            commit.commit(1, writers.prepareCommit(1));
        }
        List<Integer> pages = new ArrayList<>();
        PageChecks.forEachFile(
                table,
                file -> pages.add(file.readOffsetIndex(
                                file.getFooter().getBlocks().get(0).getColumns().get(0))
                        .getPageCount()));
        assertThat(pages).containsExactly(2);
    }

    private long spillFiles() throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("spill"))) {
            return files.filter(Files::isRegularFile).count();
        }
    }

    private static Schema.Builder longs() {
        return Schema.newBuilder().column("k", DataTypes.BIGINT()).column("v", DataTypes.BIGINT());
    }
}
