package dev.lakeferry.sync.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TimeMapping;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Users' tables hold this text. It is never to be changed here: a new layout gets a new format number. */
class FrozenPositionTest {
    private static final Map<String, String> POSITION = Map.of(
            "lakeferry.format",
            "1",
            "lakeferry.commit-id",
            "c-1",
            "lakeferry.table-uuid",
            "u-1",
            "lakeferry.table-location",
            "/lake/orders",
            "lakeferry.table-name",
            "shop.orders",
            "lakeferry.last-column-id",
            "9",
            "lakeferry.filter-columns",
            "7 long null",
            "lakeferry.snapshot-id",
            "8105112298849945554",
            "lakeferry.schema-id",
            "0",
            "lakeferry.definition",
            "{\"branch\":\"audit\",\"where\":\"ID > 1\",\"time\":\"MICROS\",\"variant-as-bytes\":true,\"columns\":[\"id\"],\"key\":[\"id\"],\"field-ids\":{\"ID\":7,\"id\":7}}");
    private static final Map<String, String> POSITION_2 = Map.ofEntries(
            Map.entry("lakeferry.format", "2"),
            Map.entry("lakeferry.commit-id", "c-2"),
            Map.entry("lakeferry.table-uuid", "u-1"),
            Map.entry("lakeferry.table-location", "/lake/orders"),
            Map.entry("lakeferry.table-name", "shop.orders"),
            Map.entry("lakeferry.last-column-id", "9"),
            Map.entry("lakeferry.filter-columns", ""),
            Map.entry("lakeferry.snapshot-id", "8105112298849945554"),
            Map.entry("lakeferry.schema-id", "0"),
            Map.entry("lakeferry.name-mapping", "m-1"),
            Map.entry("lakeferry.duplicate-keys", "3"),
            Map.entry("lakeferry.unmapped-files", "true"),
            Map.entry(
                    "lakeferry.definition",
                    "{\"branch\":\"main\",\"where\":\"\",\"time\":\"MICROS\",\"variant-as-bytes\":true,\"columns\":[],\"key\":[],\"field-ids\":{},\"renames\":[{\"column\":\"ID\",\"to\":\"id\",\"field-id\":7}]}"));
    private static final Map<String, String> COLUMNS = Map.of(
            "lakeferry.source-uuid", "u-1",
            "lakeferry.source-time", "MICROS",
            "lakeferry.source-variant-as-bytes", "true",
            "lakeferry.source-schema",
                    "{\"type\":\"struct\",\"schema-id\":0,\"fields\":[{\"id\":7,\"name\":\"id\",\"required\":true,\"type\":\"long\"}]}");

    @TempDir
    Path folder;

    @Test
    void formatOneOpensWhole() throws Exception {
        FileStoreTable table = tableWith(POSITION);
        var definition = new SyncDefinition(
                "audit",
                List.of("id"),
                "ID > 1",
                List.of("id"),
                TimeMapping.MICROS,
                true,
                Map.of("ID", 7, "id", 7),
                List.of(),
                List.of());
        Position position = TargetState.of(table).position();
        assertThat(position)
                .isEqualTo(new Position(
                        "c-1",
                        "run",
                        "u-1",
                        "/lake/orders",
                        "shop.orders",
                        9,
                        "7 long null",
                        8105112298849945554L,
                        0,
                        definition,
                        null,
                        0,
                        false));

        MirroredColumns columns = MirroredColumns.of(table.schema());
        assertThat(columns.idsOf(List.of("id"))).containsExactly(7);
        assertThat(columns.toOptions()).isEqualTo(COLUMNS);
    }

    @Test
    void formatTwoOpensWholeAndIsWhatIsWritten() throws Exception {
        Position position = TargetState.of(tableWith(POSITION_2)).position();

        assertThat(position.duplicates()).isEqualTo(3);
        assertThat(position.nameMapping()).isEqualTo("m-1");
        assertThat(position.definition().renames()).containsExactly(new Rename("ID", "id", 7));
        assertThat(position.toProperties()).isEqualTo(POSITION_2);
    }

    @Test
    void aNewerFormatIsRefusedByName() throws Exception {
        FileStoreTable table = tableWith(Map.of("lakeferry.format", "3"));

        assertThatThrownBy(() -> TargetState.of(table)).hasMessageContaining("format 3, and this release reads 1 to 2");
    }

    private FileStoreTable tableWith(Map<String, String> properties) throws Exception {
        var access = TableAccess.folder(folder.toString(), Map.of());
        access.create(org.apache.paimon.schema.Schema.newBuilder()
                .column("id", DataTypes.BIGINT())
                .options(COLUMNS)
                .build());
        try (OpenTable open = access.load();
                var commit = open.table().newCommit("run").ignoreEmptyCommit(false)) {
            commit.commit(new ManifestCommittable(1, null, List.of(), properties));
            return open.table();
        }
    }
}
