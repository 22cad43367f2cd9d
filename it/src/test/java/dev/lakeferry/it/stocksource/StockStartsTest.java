package dev.lakeferry.it.stocksource;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class StockStartsTest {

    @Test
    void optionsForStartAndEndGiveTheRowsThatTheStockSourceGives(@TempDir Path folder) {
        TestTable table = TestTable.orders(folder);
        long[] ids = new long[6];
        long[] times = new long[6];
        for (int i = 0; i < ids.length; i++) {
            if (i == 4) {
                table.compact();
            }
            ids[i] = table.append(i, i + 1);
            long time = table.table().currentSnapshot().timestampMillis();
            times[i] = time;
            Job.waitUntil(() -> System.currentTimeMillis() > time + 1, () -> "the clock stands");
        }
        table.table()
                .manageSnapshots()
                .createTag("two", ids[2])
                .createTag("four", ids[4])
                .createBranch("audit", ids[3])
                .commit();
        table.table().expireSnapshots().expireSnapshotId(ids[0]).commit();
        String follow = "streaming=true,starting-strategy=";
        List<String> cases = List.of(
                "streaming=true",
                follow + "TABLE_SCAN_THEN_INCREMENTAL",
                follow + "INCREMENTAL_FROM_LATEST_SNAPSHOT",
                follow + "INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE",
                follow + "INCREMENTAL_FROM_EARLIEST_SNAPSHOT",
                follow + "INCREMENTAL_FROM_SNAPSHOT_ID,start-snapshot-id=" + ids[2],
                follow + "INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP,start-snapshot-timestamp=" + times[2],
                follow + "INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP,start-snapshot-timestamp=" + (times[2] + 1),
                "streaming=false",
                "streaming=false,snapshot-id=" + ids[2],
                "streaming=false,tag=two",
                "streaming=false,branch=audit",
                "streaming=false,as-of-timestamp=" + (times[2] + 1),
                "streaming=false,start-snapshot-id=" + ids[2],
                "streaming=false,end-snapshot-id=" + ids[2],
                "streaming=false,start-snapshot-id=%s,end-snapshot-id=%s".formatted(ids[1], ids[4]),
                "streaming=false,start-tag=two,end-tag=four");
        List<String> ours = new ArrayList<>();
        for (String options : cases) {
            new LocalRead(
                            table,
                            settings -> List.of(options.split(","))
                                    .forEach(option ->
                                            settings.option(option.split("=", 2)[0], option.split("=", 2)[1])))
                    .ids()
                    .forEach(id -> ours.add("row %s %s".formatted(options, id)));
        }

        DataFile marker = table.write(List.of(table.row(-1L))).get(0);
        String stock = Peer.FLINK_2_2
                .program("StockStarts")
                .arguments(table.location(), 5, marker.location(), marker.fileSizeInBytes())
                .arguments(cases.toArray())
                .run();

        assertThat(ours)
                .hasSizeGreaterThan(40)
                .containsExactlyInAnyOrderElementsOf(
                        stock.lines().filter(line -> line.startsWith("row ")).toList());
    }
}
