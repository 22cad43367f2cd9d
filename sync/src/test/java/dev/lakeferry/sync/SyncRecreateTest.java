package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --recreate}. */
@Tag("slow")
class SyncRecreateTest extends SyncTestBase {
    private TestTable source;

    @BeforeEach
    void createSource() {
        source = TestTable.orders(from());
        source.append(0, 20);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theNewTargetHasTheNewLayoutAndTheOldOneIsKept(boolean inCatalog) throws Exception {
        Supplier<TableSync.Builder> tables = () -> inCatalog
                ? between(from(), "default.orders")
                        .targetSettings(
                                Map.of("warehouse", folder.resolve("warehouse").toString()))
                : tables();
        sync(tables.get().keepTag());
        List<String> before = TargetRows.rows(target());
        source.append(20, 30);

        SyncJob job =
                tables.get().recreate().noKey().partitionBy("region").build().catchUp();
        job.await();

        assertThat(target().primaryKeys()).isEmpty();
        assertThat(target().partitionKeys()).containsExactly("region");
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
        assertThat(aside()).hasSize(1);
        FileStoreTable old = PaimonTables.load(aside().get(0));
        assertThat(job.created().orElseThrow())
                .contains(aside().get(0).getFileName().toString(), "Created");
        assertThat(TargetRows.rows(old)).isEqualTo(before);
        assertThat(old.consumerManager().listAllIds()).isEmpty();
        source.table().refresh();
        assertThat(source.table().refs()).containsOnlyKeys("main");
    }

    @Test
    void nothingIsMovedUnlessTheNewTargetCanBeMade() throws Exception {
        sync(tables().recreate());
        TestTable.orders(folder.resolve("other")).append(0, 1);

        assertFails(() -> sync(tables().recreate().key("idd")), "'idd'");
        assertFails(() -> sync(tables().recreate().tableOption("bucket-key", "nothing")), "nothing");
        assertFails(() -> sync(tables().recreate().tableOption("merge-engine", "first-row")), "first-row");
        assertFails(() -> sync(between(folder.resolve("other"), to()).recreate()), "mirrors another table");
        new OtherJob(to()).alter(SchemaChange.setOption(Detached.OPTION, "noon"));
        assertFails(() -> sync(tables().recreate()), "detached");

        assertThat(aside()).isEmpty();
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void aNewTargetWhoseLoadFailedIsNotSetAsideInItsTurn() throws Exception {
        sync();
        Files.delete(Path.of(source.tasks().get(0).file().location()));

        assertFails(() -> sync(tables().recreate().noKey()), ".parquet");
        assertFails(() -> sync(tables().recreate().noKey()), ".parquet");

        assertThat(aside()).hasSize(1);
    }

    private List<Path> aside() throws IOException {
        try (Stream<Path> all = Files.list(to().getParent())) {
            return all.filter(path -> path.getFileName().toString().startsWith("orders_before_recreate_"))
                    .toList();
        }
    }
}
