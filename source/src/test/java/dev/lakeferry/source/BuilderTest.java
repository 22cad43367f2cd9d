package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What users type: tables, options, and combinations that make no sense. */
class BuilderTest extends OnFlink {

    @Test
    void tableIsFoundHoweverItsPlaceIsTyped() {
        Path position = folder.resolve("my lake/a+b");
        TestTable.orders(position).append(0, 2);
        for (String typed : List.of(
                position + "/",
                "  " + position + " ",
                Path.of("").toAbsolutePath().relativize(position).toString(),
                "file:" + position,
                "file://" + position + "/",
                position.toUri().toString(),
                position.toFile().toURI().toString(),
                position + "/metadata/",
                position + "/metadata/v2.metadata.json")) {
            assertThat(new LocalRead(IcebergTable.at(typed).address(), settings -> {}).ids())
                    .as(typed)
                    .containsExactly(0L, 1L);
        }
    }

    @Test
    void placeWithoutATableGetsItsCause() {
        assertThatThrownBy(source(IcebergTable.at(folder + "/nothing"))::build)
                .hasMessageContaining("there is no such folder");
        assertThatThrownBy(source(IcebergTable.at(folder.toString()))::build)
                .hasMessageContaining("it holds no table metadata");
        assertThatThrownBy(source(IcebergTable.at(folder + "/v9.metadata.json"))::build)
                .hasMessageContaining("Cannot find the Iceberg metadata file");
        assertThatThrownBy(() -> IcebergTable.at(" ")).hasMessageContaining("empty table location");
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdbc", "hadoop"})
    void tableInACatalogIsFollowed(String type) throws Exception {
        Map<String, String> properties = new HashMap<>(Map.of("type", type, "name", "lake"));
        properties.put("uri", "jdbc:sqlite:" + folder.resolve("catalog.db"));
        properties.put("warehouse", folder.resolve("warehouse").toString());
        Catalog catalog =
                CatalogUtil.buildIcebergCatalog("lake", properties, new org.apache.hadoop.conf.Configuration());
        try (var closing = (AutoCloseable) catalog) {
            orders = new TestTable(catalog.createTable(TableIdentifier.of("shop", "orders"), TestTable.ORDERS));
            orders.append(0, 3);
            var job = start(source(IcebergTable.inCatalog(properties, " shop.orders")))
                    .awaitRows(rows(0, 3));
            orders.append(3, 6);
            job.awaitRows(rows(0, 6));

            assertThatThrownBy(source(IcebergTable.inCatalog(properties, "shop.order"))::build)
                    .hasMessageContaining("Cannot find Iceberg table shop.order in catalog 'lake'");
        }
    }

    @Test
    void failureToConnectShowsNoPassword() {
        var table = IcebergTable.inCatalog(
                Map.of("type", "jdbc", "warehouse", folder.toString(), "uri", "jdbc:nodriver:db?password=hunter22"),
                "shop.orders");
        assertThatThrownBy(source(table)::build)
                .satisfies(error -> assertThat(ExceptionUtils.stringifyException(error))
                        .contains("jdbc:nodriver")
                        .doesNotContain("hunter22"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            monitor-intervall=1s | The nearest is 'monitor-interval'
            split_size=1 | The nearest is 'split-size'
            split-size=big | Cannot set option 'split-size' to 'big'
            monitor-interval=0s | Give at least 1
            max-planning-snapshot-count=0 | Give at least 1
            starting-strategy=newest | INCREMENTAL_FROM_LATEST_SNAPSHOT
            starting-strategy=incremental-from-snapshot-id | needs start-snapshot-id
            streaming=true snapshot-id=1 | Cannot both follow the table
            start-snapshot-id=1 start-tag=a | Cannot start from both
            snapshot-id=1 tag=a | Cannot end at both
            snapshot-id=1 start-snapshot-id=1 | For a range, use end-snapshot-id
            watermark-column=note | Name a timestamp or long column
            """)
    void badOptionIsRefusedWithItsCause(String options, String message) {
        assertThatThrownBy(() -> {
                    IcebergSourceBuilder source = source();
                    Pattern.compile("(\\S+)=(\\S+)")
                            .matcher(options)
                            .results()
                            .forEach(option -> source.option(option.group(1), option.group(2)));
                    source.build();
                })
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @Test
    void combinationsThatCannotBeHonouredAreRefused() {
        var env = Cluster.env(1);
        assertThatThrownBy(source().key("id")::build).hasMessageContaining("only changes(env) reads by key");
        assertThatThrownBy(source().changes(env).select("note")::build).hasMessageContaining("key column 'id'");
        assertThatThrownBy(source().changes(env).key("idd")::build).hasMessageContaining("The nearest is 'id'");
        assertThatThrownBy(source().changes(env).option("limit", "1")::build).hasMessageContaining("with a limit");
        assertThatThrownBy(source().changes(env)::buildRecords).hasMessageContaining("cannot say that it is a delete");
        assertThatThrownBy(() -> source().changes(env).retractions(env)).hasMessageContaining("Remove one");
        orders = TestTable.create(folder.resolve("keyless"), TestTable.KEYLESS_ORDERS, 2);
        assertThatThrownBy(source().changes(env)::build).hasMessageContaining("it has no identifier fields");
    }

    @Test
    void lineageNamesTheTable() {
        var vertex = (SourceLineageVertex) source().option(" Connector.Iceberg.Streaming ", "FALSE")
                .build()
                .getLineageVertex();
        assertThat(vertex.boundedness()).isEqualTo(Boundedness.BOUNDED);
        assertThat(vertex.datasets())
                .extracting(dataset -> dataset.namespace() + " " + dataset.name())
                .containsExactly("iceberg " + orders.location());
    }
}
