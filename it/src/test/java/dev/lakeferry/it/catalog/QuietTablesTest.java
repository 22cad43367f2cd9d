package dev.lakeferry.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.paimon.catalog.DelegateCatalog;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.mockito.AdditionalAnswers;
import org.mockito.Mockito;

/** What many tables of one catalog share, and what a look at one that has not changed costs. */
class QuietTablesTest {
    private static final TableIdentifier ORDERS = TableIdentifier.of("shop", "orders");

    private enum Kind {
        FOLDER,
        HADOOP,
        JDBC,
        REST
    }

    @TempDir
    Path folder;

    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private final List<Connection> connections = new ArrayList<>();
    private Catalog writers;

    @AfterEach
    void close() throws Exception {
        IOUtils.closeAll(open);
    }

    @ParameterizedTest
    @EnumSource
    void unchangedMetadataIsNotParsedAgainAndEveryChangeIsSeenAtOnce(Kind kind) throws Exception {
        TableLoader loader = keep(address(kind).open());
        TestTable orders = create(ORDERS);
        for (int round = 1; round < 4; round++) {
            Table before = settled(loader);
            Long head = orders.head();
            if (round == 2) {
                orders.table()
                        .updateProperties()
                        .set("write.metadata.compression-codec", "gzip")
                        .commit();
                assertThat(loader.load().properties()).containsValue("gzip");
            }
            orders.append(round, round + 1);

            assertThat(loader.load().currentSnapshot().snapshotId()).isEqualTo(orders.head());
            assertThat(before.currentSnapshot().snapshotId())
                    .as("a table that was loaded earlier")
                    .isEqualTo(head);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aTableThatWasDroppedAndMadeAgainBetweenTwoPollsIsNoticed(Kind kind) throws Exception {
        TableLoader loader = keep(address(kind).open());
        create(ORDERS);
        settled(loader);

        writers.dropTable(ORDERS, true);
        TestTable again = create(ORDERS);
        assertThat(loader.load().uuid()).isEqualTo(again.table().uuid());

        settled(loader);
        writers.dropTable(ORDERS, true);
        assertThatThrownBy(loader::load).hasMessageContaining("Cannot find");
        again = create(ORDERS);
        assertThat(settled(loader).uuid()).isEqualTo(again.table().uuid());
    }

    @ParameterizedTest
    @EnumSource
    void aTagCanBeSetThroughATableThatIsNoLongerTheNewest(Kind kind) throws Exception {
        TableLoader loader = keep(address(kind).open());
        TestTable orders = create(ORDERS);
        Table old = settled(loader);
        orders.append(1, 2);
        loader.load();

        old.manageSnapshots()
                .createTag("kept", old.currentSnapshot().snapshotId())
                .commit();
        assertThat(loader.load().refs()).containsKey("kept");
        assertThat(loader.load().currentSnapshot().snapshotId()).isEqualTo(orders.head());
    }

    @ParameterizedTest
    @EnumSource
    void metadataThatHoldsManifestListsIsNotKept(Kind kind) throws Exception {
        TableLoader loader = keep(address(kind).open());
        create(ORDERS);
        Table read = settled(loader);
        assertThat(read.currentSnapshot().dataManifests(read.io())).hasSize(1);

        assertThat(metadata(loader.load())).isNotSameAs(metadata(read));
    }

    @Test
    void aCommitThatLeftTheHintBehindIsSeen() throws Exception {
        TableLoader loader = keep(address(Kind.FOLDER).open());
        create(ORDERS);
        settled(loader);
        Path metadata = folder.resolve("shop/orders/metadata");
        Files.copy(metadata.resolve("v1.metadata.json"), metadata.resolve("v3.metadata.json"));

        assertThat(loader.load().currentSnapshot()).isNull();
    }

    @Test
    void icebergTablesShareOneConnectionThoughOneIsMissingAndAllReplaceItOnce() throws Exception {
        address(Kind.JDBC);
        Map<String, String> settings =
                Map.of("type", "jdbc", "uri", watched("iceberg.db"), "warehouse", folder.toString());
        List<TableLoader> loaders = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            create(TableIdentifier.of("shop", "t" + i));
            loaders.add(keep(TableAddress.inCatalog("shop.t" + i, settings).open()));
            settled(loaders.get(i));
            assertThatThrownBy(keep(
                            TableAddress.inCatalog("shop.missing", settings).open())::load)
                    .hasMessageContaining("Cannot find");
        }
        assertThat(connections).hasSize(1);
        Mockito.clearInvocations(connections.get(0));
        loaders.forEach(TableLoader::load);
        Mockito.verify(connections.get(0), Mockito.times(5)).prepareStatement(Mockito.any());

        connections.get(0).close();
        // A table that is opened now first gets the dead client too.
        loaders.add(0, keep(TableAddress.inCatalog("shop.t0", settings).open()));
        loaders.forEach(TableLoader::load);
        assertThat(connections).hasSize(2);
        loaders.forEach(TableLoader::close);
        assertThat(connections.get(1).isClosed()).isTrue();
    }

    @Test
    void paimonTablesShareOneCatalogAndLookForSnapshotsWithNoQuery() throws Exception {
        Map<String, String> settings =
                Map.of("metastore", "jdbc", "uri", watched("paimon.db"), "warehouse", folder.toString());
        List<OpenTable> tables = new ArrayList<>();
        for (String name : List.of("shop.a", "shop.b")) {
            TableAccess access = TableAccess.catalog(settings, name);
            access.create(Schema.newBuilder().column("id", DataTypes.INT()).build());
            tables.add(keep(access.load()));
        }
        assertThat(catalogOf(tables.get(0))).isSameAs(catalogOf(tables.get(1)));

        tables.get(0).close();
        Mockito.clearInvocations(connections.toArray());
        assertThat(tables.get(1).table().snapshotManager().latestSnapshot()).isNull();
        Mockito.verifyNoInteractions(connections.toArray());
    }

    @Test
    void paimonFoldersInOneStoreShareAFileIO() throws Exception {
        List<OpenTable> tables = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            TableAccess access = TableAccess.folder("s3p:" + folder.resolve(name), Map.of("lock.enabled", "false"));
            access.create(Schema.newBuilder().column("id", DataTypes.INT()).build());
            tables.add(keep(access.load()));
        }
        assertThat(tables.get(0).table().fileIO())
                .isSameAs(tables.get(1).table().fileIO());
    }

    /** The table, once polls give the very same metadata. */
    private static Table settled(TableLoader loader) {
        loader.load();
        Table table = loader.load();
        assertThat(metadata(loader.load())).isSameAs(metadata(table));
        return table;
    }

    private static Object catalogOf(OpenTable open) {
        return DelegateCatalog.rootCatalog(
                open.table().catalogEnvironment().catalogLoader().load());
    }

    private static TableMetadata metadata(Table table) {
        return ((HasTableOperations) table).operations().current();
    }

    private TestTable create(TableIdentifier name) {
        var table = new TestTable(writers.createTable(name, TestTable.ORDERS));
        table.append(0, 1);
        return table;
    }

    private TableAddress address(Kind kind) throws Exception {
        if (kind == Kind.FOLDER || kind == Kind.HADOOP) {
            writers = keep(new HadoopCatalog(new Configuration(), folder.toString()));
            return kind == Kind.FOLDER
                    ? TableAddress.at(folder + "/shop/orders", Map.of())
                    : TableAddress.inCatalog("shop.orders", Map.of("type", "hadoop", "warehouse", folder.toString()));
        }
        IcebergRestServer rest = keep(new IcebergRestServer(folder));
        writers = rest.backend();
        return TableAddress.inCatalog(
                "shop.orders",
                kind == Kind.REST
                        ? Map.of("type", "rest", "uri", rest.uri(), "token", IcebergRestServer.TOKEN)
                        : Map.of(
                                "type",
                                "jdbc",
                                "uri",
                                "jdbc:sqlite:" + folder.resolve("iceberg.db"),
                                "warehouse",
                                folder.toString()));
    }

    /** A uri whose connections to this SQLite file are noted. */
    private String watched(String file) throws Exception {
        String uri = "jdbc:sqlite-watched:" + folder;
        Driver driver = Mockito.mock();
        Mockito.when(driver.connect(Mockito.eq(uri), Mockito.any())).thenAnswer(call -> {
            Connection real = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve(file));
            connections.add(Mockito.mock(Connection.class, AdditionalAnswers.delegatesTo(real)));
            return connections.get(connections.size() - 1);
        });
        DriverManager.registerDriver(driver);
        open.push(() -> DriverManager.deregisterDriver(driver));
        return uri;
    }

    private <T extends AutoCloseable> T keep(T closeable) {
        open.push(closeable);
        return closeable;
    }
}
