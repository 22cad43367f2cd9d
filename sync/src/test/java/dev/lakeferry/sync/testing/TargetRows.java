package dev.lakeferry.sync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.TargetState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/** Reads a target with Paimon's own reader, in the form that {@link Rows} gives a source. */
public final class TargetRows {
    private TargetRows() {}

    public static List<String> rows(FileStoreTable table) {
        return plain(PaimonTables.rows(table).stream().map(Rows::text).toList());
    }

    /** Paimon's fixture gives bytes as text, so quotes are left out on both sides. */
    public static List<String> plain(List<String> rows) {
        return rows.stream().map(row -> row.replace("'", "")).sorted().toList();
    }

    /** The Iceberg snapshot that the target records. */
    public static Long recorded(FileStoreTable table) {
        Position position = TargetState.of(table).position();
        return position == null ? null : position.snapshotId();
    }

    /** Holds each Paimon snapshot against the Iceberg snapshot that it records, where the columns never changed. */
    public static void assertEverySnapshotEqual(TestTable source, FileStoreTable target) {
        assertSnapshotsEqual(source, target, 0);
    }

    /** The same for the snapshots after one that was checked before. Returns the last that it checked. */
    public static long assertSnapshotsEqual(TestTable source, FileStoreTable target, long checked) {
        Map<String, List<String>> expected = new HashMap<>();
        Map<String, String> position = null;
        long last = checked;
        for (Snapshot snapshot : PaimonTables.snapshots(target)) {
            if (snapshot.properties() != null && snapshot.properties().containsKey("lakeferry.format")) {
                position = snapshot.properties();
            } else if (snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID) {
                position = Map.of();
            }
            // With no position so far, this is a compaction of a snapshot that has expired.
            if (snapshot.id() > checked && position != null) {
                String recorded = position.get("lakeferry.snapshot-id");
                List<String> rows = recorded == null
                        ? List.of()
                        : expected.computeIfAbsent(recorded, id -> plain(Rows.of(source.table(), Long.valueOf(id))));
                assertThat(rows(target.copy(Map.of("scan.snapshot-id", "" + snapshot.id()))))
                        .as("Paimon snapshot %s", snapshot.id())
                        .isEqualTo(rows);
                last = snapshot.id();
            }
        }
        return last;
    }
}
