package dev.lakeferry.sink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PaimonTableTest extends SinkTestBase {
    private static final String SECRET = "planted-s3cr3t";

    @Test
    void aFolderIsFoundHoweverItIsTyped() throws Exception {
        Path odd = folder.resolve("a b%20#é").resolve("t");
        batch(PaimonSink.forTable(Rows.create(odd, "")), "a,1");
        Path relative = Path.of("").toAbsolutePath().relativize(odd);

        for (String typed : List.of(" " + odd + "/ ", relative.toString(), "file://" + odd)) {
            assertThat(Rows.read(PaimonTable.at(typed))).containsExactly("a,1");
        }
        assertThat(odd.resolve("schema")).isDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "a.b.c", "shop.", "/lake/shop.db"})
    void aNameWithoutItsTwoPartsIsRefused(String name) {
        assertThatThrownBy(() -> PaimonTable.inCatalog(Map.of(), name)).hasMessageContaining("database.table");
    }

    @Test
    void aJdbcCatalogsLockMakesAnObjectStoreSafe() throws Exception {
        PaimonTable table = PaimonTable.inCatalog(jdbc("s3p:" + folder.resolve("lake")), "shop.orders");
        assertThat(table.engineAccess().exists()).isFalse();
        table.engineAccess().create(Rows.schema("primary-key=k bucket=1"));

        batch(PaimonSink.forTable(table), "a,1,1");
        table.engineAccess().alter(List.of(SchemaChange.addColumn("extra", DataTypes.INT())));

        assertThat(PaimonTables.rows(table))
                .singleElement()
                .satisfies(row -> assertThat(row).hasSize(5));
    }

    @Test
    void anObjectStoreWithNoLockIsRefusedUnlessTheJobIsItsOnlyWriter() throws Exception {
        String location = "s3p:" + folder.resolve("shop.db/t");
        PaimonTable byFolder = PaimonTable.at(location);
        PaimonTable byCatalog = PaimonTable.inCatalog(Map.of("warehouse", "s3p:" + folder), "shop.t");
        for (PaimonTable table : List.of(byFolder, byCatalog)) {
            assertThatThrownBy(() -> table.engineAccess().create(Rows.schema("")))
                    .hasMessageContaining("no atomic rename");
        }
        assertThat(byFolder.engineAccess().exists()).isFalse();

        PaimonTable alone = PaimonTable.at(location, Map.of("lock.enabled", "false"));
        batch(PaimonSink.forTable(alone).createIfMissing(List.of(), List.of()), "a,1");

        for (PaimonTable table : List.of(byFolder, byCatalog)) {
            assertThatThrownBy(() -> batch(PaimonSink.forTable(table), "a,2"))
                    .hasMessageContaining("Use a JDBC or REST catalog");
        }
        assertThat(Rows.read(alone)).containsExactly("a,1");
    }

    @Test
    void anErrorShowsNoSecret() {
        PaimonTable table = PaimonTable.inCatalog(
                Map.of("metastore", "jdbc", "warehouse", folder.toString(), "uri", "jdbc:none:db?password=" + SECRET),
                "shop.orders");

        String trace = ExceptionUtils.stringifyException(catchThrowable(table.engineAccess()::load));

        assertThat(trace)
                .contains("Cannot open Paimon table shop.orders", "jdbc:none")
                .doesNotContain(SECRET);
    }

    @Test
    void neitherStateNorTheTableHoldsASecret() throws Exception {
        PaimonTable table = PaimonTable.inCatalog(jdbc(folder.resolve("lake").toString()), "shop.orders");
        table.engineAccess().create(Rows.schema("primary-key=k changelog-producer=lookup"));
        feed.add("a,1,1");

        start(table).stop(false);

        assertThat(table).hasToString("shop.orders");
        try (var files = Files.walk(folder)) {
            assertThat(files.filter(Files::isRegularFile))
                    .anyMatch(file -> file.endsWith("_metadata"))
                    .allSatisfy(file ->
                            assertThat(Files.readString(file, ISO_8859_1)).doesNotContain(SECRET));
        }
    }

    private Map<String, String> jdbc(String warehouse) {
        String uri = "jdbc:sqlite:" + folder.resolve("catalog.db");
        return Map.of("metastore", "jdbc", "uri", uri, "jdbc.password", SECRET, "warehouse", warehouse);
    }

    @Test
    @SuppressWarnings("deprecation") // It is the deprecated method that is tested.
    void theAccessOfTheFirstReleaseStillWorks() throws Exception {
        dev.lakeferry.sink.internal.table.TableAccess access =
                PaimonTable.at(tableFolder().toString()).access();
        assertThat(access.exists()).isFalse();

        access.create(Rows.schema(""));
        access.alter(List.of(SchemaChange.addColumn("extra", DataTypes.INT())));

        assertThat(access.exists()).isTrue();
        try (dev.lakeferry.sink.internal.table.OpenTable open = access.load()) {
            assertThat(open.table().rowType().getFieldNames()).contains("extra");
        }
    }

    @Test
    void typedOptionsAreStoredAndTypedJobOptionsAreNot() throws Exception {
        PaimonTable table = PaimonTable.at(tableFolder().toString());

        batch(
                PaimonSink.forTable(table)
                        .createIfMissing(List.of("k"), List.of())
                        .option(PaimonSinkOptions.BUCKET, 2)
                        .option(PaimonSinkOptions.WRITE_BUFFER_SIZE, MemorySize.ofMebiBytes(8))
                        .option(PaimonSinkOptions.SNAPSHOT_TIME_RETAINED, Duration.ofMinutes(90))
                        .jobOption(PaimonSinkOptions.END_INPUT_WATERMARK, 42L),
                "a,1,1");

        CoreOptions stored = PaimonTables.load(table).coreOptions();
        assertThat(stored.bucket()).isEqualTo(2);
        assertThat(stored.writeBufferSize()).isEqualTo(8 << 20);
        assertThat(stored.snapshotTimeRetain()).hasMinutes(90);
        assertThat(stored.toMap()).doesNotContainKey("end-input.watermark");
        assertThat(snapshots(table).get(0).watermark()).isEqualTo(42);
    }
}
