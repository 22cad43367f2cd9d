package dev.lakeferry.source.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.TestSettings;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots of the kind {@code replace}: those that change no row cost no reading, and the others are diffed. */
class CompactionCheckTest {
    @TempDir
    Path folder;

    private TestTable table;

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aRewriteThatLeavesRowsOutDeletesThem(int version) {
        table = TestTable.create(folder, TestTable.ORDERS, version);
        table.append(0, 5);
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        replaceAllWith(table.range(0, 3, "new")).commit();

        assertThat(changes.records()).containsExactlyInAnyOrder("-D[3, null, null, null]", "-D[4, null, null, null]");
    }

    @Test
    void aReadOfAppendsStopsAtARewriteThatLeavesRowsOutUnlessToldToSkipIt() {
        table = TestTable.orders(folder);
        table.append(0, 5);
        LocalRead strict = following(settings -> {});
        LocalRead skipping = following(settings -> settings.skipChanges = true);

        replaceAllWith(table.range(0, 3, "new")).commit();
        long rewrite = table.head();
        table.append(7, 8);

        assertThatThrownBy(strict::records)
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("snapshot " + rewrite, "row counts", "skipOverwritesAndDeletes()");
        assertThat(skipping.ids()).containsExactly(7L);
    }

    @Test
    void aCompactionIntoANewSpecThatRacesAnEqualityDeleteBringsItsRowBack() {
        table = TestTable.orders(folder);
        table.table().updateSpec().addField("region").commit();
        table.append(0, 6);
        List<DeleteFile> racing = table.equalityDeletes(table.range(1, 2, "new"), "id");
        table.table().updateSpec().removeField("region").addField("note").commit();
        RewriteFiles compaction = replaceAllWith(table.range(0, 6, "new"))
                .dataSequenceNumber(table.table().currentSnapshot().sequenceNumber());
        table.delta(List.of(), racing);
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        compaction.commit();

        assertThat(table.rows()).hasSize(6);
        assertThat(changes.ids()).containsExactly(1L);
    }

    @Test
    void aRewriteThatDropsALiveDeleteFileBringsItsRowsBack() {
        table = TestTable.orders(folder);
        table.append(0, 5);
        table.deleteAt(table.live().subList(0, 1), List.of());
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        table.table()
                .newRewrite()
                .deleteFile(table.tasks().get(0).deletes().get(0))
                .commit();

        assertThat(changes.ids()).containsExactly(0L);
    }

    @ParameterizedTest
    @CsvSource({"2, none", "2, positions", "3, positions", "2, equality"})
    void ordinaryUpkeepIsSteppedOver(int version, String deletes) {
        table = TestTable.create(folder, TestTable.ORDERS, version);
        table.append(0, 5);
        table.append(5, 10);
        if (deletes.equals("positions")) {
            table.deleteAt(table.live().subList(3, 7), List.of());
            table.deleteAt(table.live().subList(0, 1), List.of());
        } else if (deletes.equals("equality")) {
            table.upsert(table.range(3, 7, "changed"));
        }
        var watch = new WatchedIO.Watch(table);
        var address = TableAddress.at(table.location(), watch.properties());
        List<LocalRead> reads = List.of(
                new LocalRead(address, settings -> {}),
                new LocalRead(address, settings -> settings.mode(ChangeMode.RETRACTIONS)));
        reads.forEach(LocalRead::splits);

        table.table().rewriteManifests().clusterBy(file -> 0).commit();
        table.table().updateSpec().addField("region").commit();
        List<String> dataFiles = new ArrayList<>();
        table.tasks().forEach(task -> dataFiles.add(task.file().location()));
        table.compact();
        table.tasks().forEach(task -> dataFiles.add(task.file().location()));

        assertThat(reads).allSatisfy(read -> assertThat(read.splits()).isEmpty());
        if (!deletes.equals("equality")) {
            assertThat(watch.opened("/")).doesNotContainAnyElementsOf(dataFiles);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void withItsParentExpiredARewriteIsSteppedOverOnlyIfItBalances(boolean balances) {
        table = TestTable.create(folder, TestTable.ORDERS, 3);
        table.append(0, 5);
        table.deleteAt(table.live().subList(4, 5), List.of());
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        replaceAllWith(table.range(0, balances ? 4 : 3, "new")).commit();
        table.expireAllButHead();

        if (balances) {
            assertThat(changes.splits()).isEmpty();
        } else {
            assertThatThrownBy(changes::splits).hasMessageContainingAll("has expired", "Start without state");
        }
    }

    @Test
    void aRewriteThatRevivesOneRowAndLosesAnotherIsDiffed() {
        table = TestTable.orders(folder);
        table.table().updateSpec().addField("region").commit();
        table.append(0, 6);
        var racing = table.equalityDeletes(table.range(1, 2, "new"), "id");
        table.table().updateSpec().removeField("region").addField("note").commit();
        RewriteFiles rewrite = replaceAllWith(table.range(0, 6, "new"))
                .dataSequenceNumber(table.table().currentSnapshot().sequenceNumber());
        table.delta(List.of(), racing);
        table.delta(List.of(), table.equalityDeletes(table.range(2, 3, "new"), "id"));
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        rewrite.commit();

        assertThat(changes.records()).containsExactlyInAnyOrder("-D[2, null, null, null]", "+U[1, 'r1', 1, 'new']");
    }

    @Test
    void aCompactionOfAnUpsertTableIsSteppedOverThoughItsParentHasExpired() {
        table = TestTable.orders(folder);
        table.append(0, 5);
        table.upsert(table.range(0, 1, "changed"));
        LocalRead changes = following(settings -> settings.mode(ChangeMode.UPSERTS));

        table.compact();
        table.expireAllButHead();

        assertThat(changes.splits()).isEmpty();
    }

    private LocalRead following(Consumer<TestSettings> setUp) {
        var read = new LocalRead(table, setUp);
        assertThat(read.splits()).isNotEmpty();
        return read;
    }

    private RewriteFiles replaceAllWith(List<Record> rows) {
        RewriteFiles rewrite = table.table().newRewrite().validateFromSnapshot(table.head());
        table.tasks().forEach(task -> rewrite.deleteFile(task.file()));
        table.write(rows).forEach(rewrite::addFile);
        return rewrite;
    }
}
