package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.engine.SnapshotFiles;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.testing.SyncJobs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;

/**
 * Measures the planning of a one-file change in a large table with no key. Arguments: commits, and files in each. The manifests
 * of both tables list files that do not exist, and the target has no partitions that could narrow the search.
 */
public final class ChangeScale {
    private static final long ROWS = 1_000_000;
    private static final long BYTES = 128 << 20;

    record Figures(long millis, int filesWritten, int filesDropped) {}

    private ChangeScale() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("lakeferry-scale");
        try {
            System.out.printf("Heap limit: %s MB%n", Runtime.getRuntime().maxMemory() >> 20);
            System.out.println(measure(folder, Integer.parseInt(args[0]), Integer.parseInt(args[1])));
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    static Figures measure(Path folder, int commits, int filesPerCommit) throws Exception {
        TestTable source = TestTable.create(folder.resolve("source"), TestTable.KEYLESS_ORDERS, 2);
        Table table = source.table();
        Path to = folder.resolve("target");
        SyncSetup.prepare(
                SyncJobs.request(
                        TableAddress.at(source.location(), Map.of()),
                        TableAccess.folder(to.toString(), Map.of()),
                        Map.of(),
                        PlanLimits.DEFAULT),
                1);
        FileStoreTable target = PaimonTables.load(to);
        var read = new ReadSpec(
                table.schema(),
                table.schema(),
                Expressions.alwaysTrue(),
                TimeMapping.MILLIS,
                ChangeMode.APPENDS,
                List.of());
        DataFile last = null;
        for (int commit = 0; commit < commits; commit++) {
            Long before = source.head();
            AppendFiles append = table.newFastAppend();
            for (int file = 0; file < filesPerCommit; file++) {
                last = listed(table);
                append.appendFile(last);
            }
            append.commit();
            mirror(new StepPlanner(1).files(table, read, before, source.head()), target);
        }
        Long from = source.head();
        table.newOverwrite().deleteFile(last).addFile(listed(table)).commit();

        long start = System.nanoTime();
        int written = 0;
        int dropped = 0;
        try (GroupPlan plan = new GroupPlanner(
                        table,
                        read,
                        new StepPlanner(1),
                        target,
                        target.snapshotManager().latestSnapshot())
                .change(from, source.head())) {
            for (var batch = plan.next(PlanLimits.DEFAULT); batch != null; batch = plan.next(PlanLimits.DEFAULT)) {
                written += batch.tasks().size();
                dropped += batch.dropped().size();
            }
        }
        return new Figures((System.nanoTime() - start) / 1_000_000, written, dropped);
    }

    private static DataFile listed(Table table) {
        return DataFiles.builder(table.spec())
                .withPath("%s/data/00000-0-%s-00001.parquet".formatted(table.location(), UUID.randomUUID()))
                .withFileSizeInBytes(BYTES)
                .withRecordCount(ROWS)
                .build();
    }

    private static void mirror(SnapshotFiles added, FileStoreTable target) throws Exception {
        String prefix = "data-" + Attempt.of(target, "", "scale").ownMark();
        List<DataFileMeta> files = new ArrayList<>();
        try (var each = added.additions()) {
            for (SnapshotFiles.Listed file : each) {
                var label = new Label(
                        file.partitionId(),
                        1,
                        file.id(),
                        false,
                        ROWS,
                        0,
                        file.id().hashCode());
                files.add(DataFileMeta.forAppend(
                        prefix + label.text() + UUID.randomUUID() + "-0.parquet",
                        BYTES,
                        ROWS,
                        SimpleStats.EMPTY_STATS,
                        0,
                        0,
                        0,
                        List.of(),
                        null,
                        FileSource.APPEND,
                        List.of(),
                        null,
                        null,
                        null));
            }
        }
        try (var commit = target.newCommit("scale")) {
            commit.commit(List.of(FileMetaUtils.createCommitMessage(BinaryRow.EMPTY_ROW, -1, files)));
        }
    }
}
