package dev.lakeferry.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A table of three metadata files: empty, with order 0, and with orders 0 and 1. */
class UnreadableMetadataTest {
    private enum Damage {
        CUT(bytes -> Arrays.copyOf(bytes, bytes.length - 30)),
        EMPTY(bytes -> new byte[0]),
        ZEROS(bytes -> new byte[bytes.length]),
        OTHER_JSON(bytes -> new byte[] {'{', '}'});

        @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
        private final UnaryOperator<byte[]> change;

        Damage(UnaryOperator<byte[]> change) {
            this.change = change;
        }

        byte[] apply(Path file) throws IOException {
            byte[] whole = Files.readAllBytes(file);
            Files.write(file, change.apply(whole));
            return whole;
        }
    }

    @TempDir
    Path folder;

    private TestTable orders;
    private Path newest;
    private Path hint;
    private TableAddress inFolder;
    private List<TableAddress> byHint;

    @BeforeEach
    void createOrders() {
        orders = TestTable.orders(folder.resolve("shop/orders"));
        orders.append(0, 1);
        orders.append(1, 2);
        newest = version(3);
        hint = newest.resolveSibling("version-hint.text");
        inFolder = TableAddress.at(orders.location(), Map.of());
        byHint = List.of(
                inFolder,
                TableAddress.inCatalog("shop.orders", Map.of("type", "hadoop", "warehouse", folder.toString())));
    }

    @ParameterizedTest
    @EnumSource
    void damagedFileInAFolderIsNamed(Damage damage) throws IOException {
        damage.apply(newest);
        byHint.forEach(
                table -> refused(table, newest.toString(), "cut short or damaged", "delete it and version-hint.text"));
        refused(TableAddress.at(newest.toString(), Map.of()), newest.toString(), "give an earlier metadata file");

        Files.delete(newest);
        Files.delete(hint);
        byHint.forEach(table -> assertThat(ids(table)).containsExactly(0L));
        assertThat(ids(TableAddress.at(version(2).toString(), Map.of()))).containsExactly(0L);
    }

    @ParameterizedTest
    @EnumSource
    void damagedFileInAJdbcCatalogIsNamedWithoutTheCatalogsRetries(Damage damage) throws IOException {
        var watch = new WatchedIO.Watch(orders);
        Map<String, String> settings = new HashMap<>(
                Map.of("uri", "jdbc:sqlite:" + folder.resolve("catalog.db"), "warehouse", folder.toString()));
        try (var catalog = new JdbcCatalog()) {
            catalog.setConf(new Configuration());
            catalog.initialize("default", settings);
            catalog.registerTable(TableIdentifier.of("shop", "orders"), newest.toString());
            settings.put("type", "jdbc");
            settings.putAll(watch.properties());
            var table = TableAddress.inCatalog("shop.orders", settings);

            damage.apply(newest);
            refused(table, newest.toString(), "cut short or damaged", "register the table");
            assertThat(watch.opened(".metadata.json")).hasSize(2);

            catalog.dropTable(TableIdentifier.of("shop", "orders"), false);
            catalog.registerTable(
                    TableIdentifier.of("shop", "orders"), version(2).toString());
            assertThat(ids(table)).containsExactly(0L);
        }
    }

    @Test
    void cutFileThatIsCompressedAndHasAChecksumIsNamed() throws IOException {
        Table table = new HadoopTables().load(orders.location());
        table.updateProperties().set("write.metadata.compression-codec", "gzip").commit();
        Path file = newest.resolveSibling("v4.gz.metadata.json");
        byte[] whole = Damage.CUT.apply(file);
        refused(inFolder, file.toString(), "Restore the file");

        Files.delete(file.resolveSibling(".v4.gz.metadata.json.crc"));
        refused(inFolder, file.toString(), "Restore the file");

        Files.write(file, whole);
        assertThat(ids(inFolder)).containsExactly(0L, 1L);
        assertThat(ids(TableAddress.at(file.toString(), Map.of()))).containsExactly(0L, 1L);
    }

    @Test
    void newerFormatIsNotCalledDamage() throws IOException {
        edit(json -> json.put("format-version", 99));

        refused(inFolder, newest.toString(), "newer format", "99");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "three", "1"})
    void hintThatHoldsNoNumberOrOnlyLagsDoesNoHarm(String text) throws IOException {
        Files.writeString(hint, text);

        byHint.forEach(table -> assertThat(ids(table)).containsExactly(0L, 1L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "1", "2", "7"})
    void hintThatDoesNotLeadToTheNewestFileIsNamed(String text) throws IOException {
        Files.delete(version(2));
        Files.writeString(hint, text);
        byHint.forEach(table -> refused(
                table, hint.toString(), "names version " + text, "v3.metadata.json", "elete version-hint.text"));

        Files.delete(hint);
        byHint.forEach(table -> assertThat(ids(table)).containsExactly(0L, 1L));
    }

    @Test
    void hintThatGoesBackUnderARunningJobIsNoticed() throws IOException {
        try (TableLoader loader = inFolder.open()) {
            loader.load();
            Files.delete(version(2));
            Files.writeString(hint, "1");

            assertThatThrownBy(loader::load).isInstanceOf(Refusal.class).hasMessageContaining("names version 1");
        }
    }

    @Test
    void encryptedTableIsRefusedWhenItIsLoaded() throws IOException {
        edit(json -> json.get("snapshots").forEach(snapshot -> ((ObjectNode) snapshot).put("key-id", "key")));

        refused(inFolder, orders.table().currentSnapshot().manifestListLocation(), "is encrypted", "copy the rows");
    }

    @Test
    void olderEncryptedSnapshotIsRefusedWhenItIsRead() throws IOException {
        edit(json -> ((ObjectNode) json.get("snapshots").get(0)).put("key-id", "key"));

        try (TableLoader loader = inFolder.open()) {
            Table table = loader.load();
            Snapshot older = table.snapshot(table.currentSnapshot().parentId());
            assertThatThrownBy(() -> older.dataManifests(table.io()))
                    .isInstanceOf(Refusal.class)
                    .hasMessageContainingAll(older.manifestListLocation(), "is encrypted");
        }
    }

    private void edit(Consumer<ObjectNode> change) throws IOException {
        var json = (ObjectNode) new ObjectMapper().readTree(newest.toFile());
        change.accept(json);
        Files.writeString(newest, json.toString());
    }

    private Path version(int number) {
        return folder.resolve("shop/orders/metadata/v%s.metadata.json".formatted(number));
    }

    private static List<Long> ids(TableAddress table) {
        return new LocalRead(table, settings -> {}).ids().stream().sorted().toList();
    }

    private static void refused(TableAddress table, String... words) {
        try (TableLoader loader = table.open()) {
            assertThatThrownBy(loader::load)
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith("Cannot ")
                    .hasMessageContaining(table.toString())
                    .hasMessageContainingAll(words);
        }
    }
}
