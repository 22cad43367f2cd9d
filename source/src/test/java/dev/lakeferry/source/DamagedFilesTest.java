package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Data and delete files that are not what their manifests say. */
class DamagedFilesTest {
    @TempDir
    Path folder;

    private static Path pathOf(ContentFile<?> file) {
        return Path.of(URI.create(file.location()).getPath());
    }

    private static List<String> read(TestTable table) {
        return new LocalRead(table, settings -> {}).records();
    }

    private static void assertRefused(TestTable table, ContentFile<?> file, String words) {
        assertThatThrownBy(() -> read(table))
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith("Cannot read file " + file.location() + " of " + table.location())
                .hasMessageContainingAll(words, "Put the file back");
    }

    /** Each kind of damage is refused, and the remedy gives the rows. */
    private static void assertEachDamageIsRefused(TestTable table, ContentFile<?> file, byte[] another)
            throws IOException {
        List<String> rows = read(table);
        Path path = pathOf(file);
        byte[] whole = Files.readAllBytes(path);
        List<UnaryOperator<byte[]>> otherLengths = List.of(
                bytes -> new byte[0],
                bytes -> Arrays.copyOf(bytes, bytes.length / 2),
                bytes -> Arrays.copyOf(bytes, bytes.length - 1),
                bytes -> Arrays.copyOf(bytes, bytes.length + 1),
                bytes -> another);
        for (UnaryOperator<byte[]> damage : otherLengths) {
            byte[] damaged = damage.apply(whole);
            Files.write(path, damaged);
            assertRefused(
                    table, file, "it has %s bytes, but its manifest says %s".formatted(damaged.length, whole.length));
        }
        Files.write(path, new byte[whole.length]);
        assertRefused(table, file, "it is damaged");
        Files.delete(path);
        assertThatThrownBy(() -> read(table))
                .hasRootCauseInstanceOf(FileNotFoundException.class)
                .hasMessageContainingAll(
                        "Cannot read file " + file.location() + " of " + table.location(),
                        "it is missing",
                        "Put the file back");
        Files.write(path, whole);
        assertThat(read(table)).isNotEmpty().isEqualTo(rows);
    }

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void dataAndDeleteFilesThatAreCutLongerSwappedOrMissingAreRefused(FileFormat format) throws IOException {
        TestTable table = TestTable.orders(folder).writing(format);
        table.append(0, 20);
        table.deleteAt(table.live().subList(0, 2), List.of());
        table.deleteIds(7, 8);
        byte[] another = Files.readAllBytes(
                pathOf(table.write(table.range(0, 500, "other")).get(0)));

        assertEachDamageIsRefused(table, table.tasks().get(0).file(), another);
        assertThat(table.tasks().get(0).deletes()).hasSize(2);
        for (DeleteFile deletes : table.tasks().get(0).deletes()) {
            assertEachDamageIsRefused(table, deletes, another);
        }
    }

    /** Gives the file another writer's name, and so another length than its manifest has. */
    private static void signAs(String writer, Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        int length = BytesUtils.readIntLittleEndian(bytes, bytes.length - 8);
        int start = bytes.length - 8 - length;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
        var out = new ByteArrayOutputStream();
        out.write(bytes, 0, start);
        Util.writeFileMetaData(footer.setCreated_by(writer), out);
        BytesUtils.writeIntLittleEndian(out, out.size() - start);
        out.write(bytes, bytes.length - 4, 4);
        Files.write(file, out.toByteArray());
        Files.deleteIfExists(file.resolveSibling("." + file.getFileName() + ".crc"));
    }

    @Test
    void onlyImpalasFilesAreReadAtAnotherLengthThanIsListed() throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 20);
        table.deleteIds(7, 8);
        List<String> rows = read(table);
        DeleteFile deletes = table.tasks().get(0).deletes().get(0);

        signAs("another writer", pathOf(deletes));
        assertRefused(table, deletes, "bytes, but its manifest says " + deletes.fileSizeInBytes());
        signAs("impala version 4.4.0", pathOf(deletes));
        assertThat(read(table)).hasSize(18).isEqualTo(rows);

        DataFile data = table.tasks().get(0).file();
        Files.write(
                pathOf(data),
                Files.readAllBytes(
                        pathOf(table.write(table.range(0, 3, "other")).get(0))));
        signAs("impala version 4.4.0", pathOf(data));
        assertRefused(table, data, "bytes, but its manifest says " + data.fileSizeInBytes());
    }

    @Test
    void everyKeyOfImpalasEqualityDeleteCountsThoughFewerAreListed() throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 10);
        DeleteFile written =
                table.equalityDeletes(table.range(0, 2, "old"), "id").get(0);
        signAs("impala version 4.4.0", pathOf(written));
        table.delta(
                List.of(),
                List.of(FileMetadata.deleteFileBuilder(table.table().spec())
                        .copy(written)
                        .ofEqualityDeletes(1)
                        .withRecordCount(1)
                        .build()));

        assertThat(read(table)).hasSize(8);
    }

    @Test
    void anImpalaFileGivesTheRowGroupsBeyondItsListedLength() throws IOException {
        TestTable table = TestTable.orders(folder).withTinyRowGroups();
        DataFile written = table.write(table.range(0, 500, "new")).get(0);
        signAs("impala version 4.4.0", pathOf(written));
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(table.table().spec())
                        .copy(written)
                        .withFileSizeInBytes(100)
                        .build())
                .commit();

        assertThat(read(table)).hasSize(500).doesNotHaveDuplicates();
    }

    @Test
    void aFileWithNoBytesAndNoRowsIsLetBe() throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 3);
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(table.table().spec())
                        .withPath(Files.createFile(folder.resolve("empty.orc")).toString())
                        .withFileSizeInBytes(0)
                        .withRecordCount(0)
                        .build())
                .commit();

        assertThat(read(table)).hasSize(3);
    }

    @Test
    void aDamagedDeletionVectorIsRefused() throws IOException {
        TestTable table = TestTable.create(folder, TestTable.ORDERS, 3);
        table.append(0, 20);
        table.deleteAt(table.live().subList(0, 2), List.of());
        DeleteFile vector = table.tasks().get(0).deletes().get(0);
        assertEachDamageIsRefused(table, vector, new byte[5000]);

        byte[] whole = Files.readAllBytes(pathOf(vector));
        // The last position, just before the checksum.
        whole[Math.toIntExact(vector.contentOffset() + vector.contentSizeInBytes()) - 6] ^= 8;
        Files.write(pathOf(vector), whole);
        assertRefused(table, vector, "Invalid CRC");
    }

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void aFileWithOtherRowsThanItsManifestCountsIsRefused(FileFormat format) {
        for (long listed : new long[] {0, 9, 11}) {
            TestTable table = TestTable.orders(folder.resolve("data" + listed)).writing(format);
            DataFile written = table.write(table.range(0, 10, "new")).get(0);
            DataFile file = DataFiles.builder(table.table().spec())
                    .copy(written)
                    .withRecordCount(listed)
                    .build();
            table.table().newAppend().appendFile(file).commit();
            assertRefused(table, file, "it holds 10 rows, but its manifest says " + listed);
        }
        for (long listed : new long[] {1, 3}) {
            TestTable table =
                    TestTable.orders(folder.resolve("deletes" + listed)).writing(format);
            table.append(0, 10);
            DeleteFile written =
                    table.equalityDeletes(table.range(0, 2, "old"), "id").get(0);
            DeleteFile file = FileMetadata.deleteFileBuilder(table.table().spec())
                    .copy(written)
                    .ofEqualityDeletes(1)
                    .withRecordCount(listed)
                    .build();
            table.delta(List.of(), List.of(file));
            assertRefused(table, file, "it holds 2 rows, but its manifest says " + listed);
        }
    }

    @Test
    void aDeletionVectorOfAnotherFileIsRefusedThoughItsLengthAndCountFit() throws IOException {
        TestTable table = TestTable.create(folder, TestTable.ORDERS, 3);
        table.append(0, 5);
        table.deleteAt(table.live().subList(0, 1), List.of());
        DeleteFile first = table.tasks().get(0).deletes().get(0);
        table.append(5, 10);
        table.deleteAt(table.live().subList(7, 8), List.of());
        DeleteFile second = table.tasks().stream()
                .map(task -> task.deletes().get(0))
                .filter(vector -> !vector.location().equals(first.location()))
                .findFirst()
                .orElseThrow();
        assertThat(second.fileSizeInBytes()).isEqualTo(first.fileSizeInBytes());

        Files.write(pathOf(first), Files.readAllBytes(pathOf(second)));
        assertRefused(
                table, first, "is for " + Path.of(second.referencedDataFile()).getFileName());
    }
}
