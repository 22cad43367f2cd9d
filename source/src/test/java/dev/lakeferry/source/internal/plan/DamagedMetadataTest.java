package dev.lakeferry.source.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.file.SeekableByteArrayInput;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Manifest lists and manifests that are cut or lack entries, and healthy ones whose summaries are of little use. */
class DamagedMetadataTest {
    @TempDir
    Path folder;

    private TestTable table;

    @ParameterizedTest
    @CsvSource({"1, list", "1, data", "2, list", "2, data", "2, deletes", "3, list"})
    void aFileThatIsCutAnywhereIsNamedAndReadsOnceItIsBack(int version, String kind) throws IOException {
        fill(version);
        List<Long> ids = read();
        Path file = file(kind);
        byte[] whole = Files.readAllBytes(file);
        int header;
        try (DataFileReader<GenericRecord> reader = open(whole)) {
            header = (int) reader.previousSync();
        }
        byte[] zeroed = whole.clone();
        Arrays.fill(zeroed, header + 4, whole.length - 16, (byte) 0);

        for (int length : new int[] {0, 3, header / 2, header, header + 1, whole.length - 30, whole.length - 1}) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertRefused(file);
        }
        Files.write(file, zeroed);
        assertRefused(file);

        Files.write(file, whole);
        assertThat(read()).isNotEmpty().containsExactlyInAnyOrderElementsOf(ids);
    }

    @ParameterizedTest
    @ValueSource(strings = {"list", "data", "deletes"})
    void aWellFormedFileThatLacksAnyOneEntryIsNamed(String kind) throws IOException {
        fill(2);
        Path file = file(kind);
        byte[] whole = Files.readAllBytes(file);

        for (int lost = 0; lost < 3; lost++) {
            int index = lost;
            rewrite(file, whole, entries -> entries.remove(index));
            assertRefused(file);
        }
    }

    @Test
    void aFollowerEmitsNoDeleteForACutListAndGoesOnOnceItIsBack() throws IOException {
        fill(2);
        var follower = new LocalRead(table, settings -> settings.mode(ChangeMode.UPSERTS));
        assertThat(follower.records()).isNotEmpty();
        table.append(20, 21);
        Path file = file("list");
        byte[] whole = Files.readAllBytes(file);

        Files.write(file, Arrays.copyOf(whole, whole.length - 30));
        assertThatThrownBy(follower::records).hasMessageContaining(file.toString());

        Files.write(file, whole);
        assertThat(follower.ids()).containsExactly(20L);
    }

    @Test
    void withNoTotalsAnAppendStillHoldsItsParentsFiles() throws IOException {
        fill(1);
        editSummaries("\"total-([a-z-]+)\"", "\"unknown-$1\"");
        assertThat(read()).hasSize(12);

        Path file = file("list");
        rewrite(file, Files.readAllBytes(file), entries -> entries.remove(1));
        assertRefused(file);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "1000", "-1", "many"})
    void totalsThatAWriterMiscountedDoNotStopAHealthyTable(String total) throws IOException {
        fill(2);
        List<Long> ids = read();

        editSummaries("(\"total-[a-z-]+\") *: *\"\\d+\"", "$1:\"" + total + "\"");

        assertThat(read()).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void miscountedTotalsWithNoHistoryAreBelievedLessThanTheList() throws IOException {
        fill(1);
        table.expireAllButHead();
        editSummaries("(\"total-[a-z-]+\") *: *\"\\d+\"", "$1:\"1000\"");

        assertThat(read()).hasSize(12);
    }

    @Test
    void aVersionOneListWithoutCountsReadsAndItsManifestsGoByTheirLength() throws IOException {
        fill(1);
        Path list = file("list");
        rewrite(
                list,
                Files.readAllBytes(list),
                entries -> entries.forEach(entry -> entry.getSchema().getFields().stream()
                        .filter(field -> field.name().endsWith("_count"))
                        .forEach(field -> entry.put(field.pos(), null))));
        assertThat(read()).hasSize(12);

        Path manifest = file("data");
        byte[] whole = Files.readAllBytes(manifest);
        try (DataFileReader<GenericRecord> reader = open(whole)) {
            Files.write(manifest, Arrays.copyOf(whole, (int) reader.previousSync()));
        }
        assertRefused(manifest);
    }

    /** Three files in each manifest. */
    private void fill(int version) {
        PartitionSpec spec =
                PartitionSpec.builderFor(TestTable.ORDERS).identity("region").build();
        table = TestTable.create(folder, TestTable.ORDERS, spec, version);
        table.append(0, 6);
        table.append(6, 12);
        if (version > 1) {
            table.upsert(table.range(0, 3, "changed"));
        }
    }

    private Path file(String kind) {
        Snapshot head = table.table().currentSnapshot();
        return Path.of(
                switch (kind) {
                    case "list" -> head.manifestListLocation();
                    case "data" -> head.dataManifests(table.table().io()).get(0).path();
                    default -> head.deleteManifests(table.table().io()).get(0).path();
                });
    }

    private List<Long> read() {
        return new LocalRead(table, settings -> {}).ids();
    }

    private void assertRefused(Path file) {
        assertThatThrownBy(this::read)
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("Cannot read " + table.location(), file.toString(), "Restore the file");
    }

    private void editSummaries(String pattern, String replacement) throws IOException {
        Path json = Path.of(
                ((HasTableOperations) table.table()).operations().current().metadataFileLocation());
        Files.writeString(json, Files.readString(json).replaceAll(pattern, replacement));
    }

    private static DataFileReader<GenericRecord> open(byte[] bytes) throws IOException {
        return new DataFileReader<>(new SeekableByteArrayInput(bytes), new GenericDatumReader<>());
    }

    private static void rewrite(Path file, byte[] whole, Consumer<List<GenericRecord>> edit) throws IOException {
        try (DataFileReader<GenericRecord> reader = open(whole);
                var writer = new DataFileWriter<GenericRecord>(new GenericDatumWriter<>())) {
            List<GenericRecord> entries = new ArrayList<>();
            reader.forEach(entries::add);
            edit.accept(entries);
            writer.create(reader.getSchema(), file.toFile());
            for (GenericRecord entry : entries) {
                writer.append(entry);
            }
        }
    }
}
