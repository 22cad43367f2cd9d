package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.after.ChorePlanner;
import dev.lakeferry.sink.internal.after.ChoreRunner;
import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.paimon.partition.PartitionStatistics;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plans and runs chores by a clock of its own. */
class ChorePlannerTest {
    private static final long HOUR = Duration.ofHours(1).toMillis();

    @TempDir
    Path folder;

    private FileStoreTable table;
    private ChorePlanner planner;
    private long now = LocalDate.of(2026, 1, 1)
            .atStartOfDay(ZoneId.systemDefault())
            .toInstant()
            .toEpochMilli();
    private long checkpoint;

    @Test
    void aPartitionIsDoneWhenItsTimeIsOverAndItHasBeenIdleWhileTheJobRan() throws Exception {
        create("partition.time-interval=1d partition.idle-time-to-done=1h");
        commit("2026-01-01,1");
        assertThat(after(25 * HOUR)).isEmpty();
        commit("2026-01-01,2");
        assertThat(after(HOUR)).isEmpty();

        restoreAfter(10 * HOUR);
        assertThat(after(HOUR)).isEmpty();
        assertThat(after(1)).containsExactly("p=2026-01-01/");
        assertThat(after(HOUR)).isEmpty();
    }

    @Test
    void statisticsReachTheCatalogOnceAPartitionIsIdle() throws Exception {
        create("metastore.partitioned-table=true partition.idle-time-to-report-statistic=1h");
        commit("a,1 a,2");
        now += HOUR;
        commit("b,1");
        restoreAfter(1);

        assertThat(after(0)).containsExactly("p=a/");
        assertThat(ListingCatalog.REPORTED.get("chores.t").values())
                .extracting(PartitionStatistics::spec, PartitionStatistics::recordCount, PartitionStatistics::fileCount)
                .containsExactly(tuple(Map.of("p", "a"), 2L, 1L));
    }

    private void create(String options) throws IOException {
        var target = PaimonTable.inCatalog(Map.of("metastore", "listing", "warehouse", folder.toString()), "chores.t");
        target.engineAccess().create(Rows.schema("partition=p " + options));
        table = PaimonTables.load(target);
        planner = new ChorePlanner(table, true, () -> now);
    }

    private void restoreAfter(long millis) {
        List<Chore> state = planner.owed();
        now += millis;
        planner = new ChorePlanner(table, true, () -> now);
        planner.resume(state);
    }

    private void commit(String rows) throws Exception {
        var router = new RowRouter(Rows.TYPE, table.schema());
        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            for (RowData row : Rows.parse(rows)) {
                writers.write(router.encode(row), 0);
            }
            List<CommitMessage> files = writers.prepareCommit(++checkpoint);
            commit.commit(checkpoint, files);
            assertThat(plan(files)).isEmpty();
        }
    }

    private List<String> after(long millis) throws Exception {
        now += millis;
        return plan(List.of());
    }

    private List<String> plan(List<CommitMessage> files) throws Exception {
        var origin = new Committable.Origin("", "job", "test");
        Committable planned = planner.plan(new Committable(
                origin,
                checkpoint,
                false,
                0,
                0,
                null,
                files.stream().map(WriteResult::new).toList()));
        try (var runner = new ChoreRunner(table)) {
            runner.run(planned);
        }
        return planned.chores().stream().map(Chore::subject).toList();
    }
}
