package dev.lakeferry.sync.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceLagTest {
    @TempDir
    Path folder;

    @Test
    void afterAnExpiryItCountsFromTheOldestCommitLeft() {
        var source = TestTable.orders(folder);
        long synced = source.append(0, 10);
        long next = source.append(10, 11);
        long oldest = source.append(11, 12);
        source.append(12, 13);
        Table table = source.table();
        table.expireSnapshots().expireSnapshotId(synced).expireSnapshotId(next).commit();

        assertThat(List.of(lag(table, synced), lag(table, null)))
                .containsOnly(new SourceLag(null, table.snapshot(oldest).timestampMillis()));
    }

    @Test
    void afterARollbackItCountsFromThat() {
        var source = TestTable.orders(folder);
        long first = source.append(0, 10);
        long synced = source.append(10, 11);
        Table table = source.table();
        table.manageSnapshots().rollbackTo(first).commit();
        source.append(11, 12);

        assertThat(lag(table, synced))
                .isEqualTo(new SourceLag(null, table.history().get(2).timestampMillis()));
    }

    private static SourceLag lag(Table table, Long reached) {
        return SourceLag.of(table, new SnapshotHistory(table, "main"), reached, table.currentSnapshot());
    }
}
