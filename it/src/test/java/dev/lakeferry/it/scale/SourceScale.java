package dev.lakeferry.it.scale;

import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergSourceBuilder;
import dev.lakeferry.source.TableVersion;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.data.Record;

/** Measures the source on large tables. Arguments: commits, files in each, and equality delete keys. */
public final class SourceScale {
    private static final int KEYS_PER_FILE = 200_000;

    private SourceScale() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("lakeferry-scale");
        try {
            System.out.printf("Heap limit: %s MB%n", Runtime.getRuntime().maxMemory() >> 20);
            planning(folder.resolve("listed"), Integer.parseInt(args[0]), Integer.parseInt(args[1]))
                    .forEach((name, figures) -> System.out.println(name + ": " + figures));
            int keys = Integer.parseInt(args[2]);
            System.out.printf(
                    "%s equality delete keys: %s rows are left, and %s should be%n",
                    keys, rowsLeftAfterDeletes(folder.resolve("deleted"), keys), keys / 10);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    /** Plans a table whose manifests list files that do not exist, so that only the enumerator is measured. */
    static Map<String, EnumeratorRun.Figures> planning(Path folder, int commits, int filesPerCommit) throws Exception {
        TestTable table = TestTable.orders(folder);
        table.table()
                .updateProperties()
                .set("write.metadata.delete-after-commit.enabled", "true")
                .set("write.metadata.previous-versions-max", "1")
                .commit();
        for (int commit = 0; commit < commits; commit++) {
            AppendFiles append = table.table().newFastAppend();
            for (int file = 0; file < filesPerCommit; file++) {
                append.appendFile(DataFiles.builder(table.table().spec())
                        .withPath("%s/data/00000-0-%s-00001.parquet".formatted(folder, UUID.randomUUID()))
                        .withFileSizeInBytes(128 << 20)
                        .withSplitOffsets(List.of(4L))
                        .withRecordCount(1_000_000)
                        .build());
            }
            append.commit();
        }
        Map<String, EnumeratorRun.Figures> figures = new LinkedHashMap<>();
        figures.put("whole table", EnumeratorRun.measure(bounded(table).build()));
        IcebergSourceBuilder backlog = bounded(table).startAt(TableVersion.earliest());
        figures.put("backlog of appends", EnumeratorRun.measure(backlog.build()));
        figures.put(
                "backlog of changes",
                EnumeratorRun.measure(backlog.changes(Cluster.env(1)).build()));
        return figures;
    }

    /**
     * Of the ids below twice {@code keys}, the table holds every tenth, and deletes take the lower half. Each file
     * spans the whole range, so statistics rule nothing out.
     */
    static long rowsLeftAfterDeletes(Path folder, int keys) throws Exception {
        TestTable table = TestTable.orders(folder);
        table.append(rows(table, LongStream.range(0, keys / 5).map(i -> 10 * i)));
        int files = keys / KEYS_PER_FILE;
        for (int file = 0; file < files; file++) {
            long offset = file;
            List<Record> dead = rows(table, LongStream.range(0, KEYS_PER_FILE).map(i -> i * files + offset));
            table.delta(List.of(), table.equalityDeletes(dead, "id"));
        }
        var config = Configuration.fromMap(Map.of(
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "pipeline.generic-types", "false"));
        var env =
                StreamExecutionEnvironment.createLocalEnvironment(2, config).setRuntimeMode(RuntimeExecutionMode.BATCH);
        // A deleted row that comes all the same counts against the result, so that it cannot make up for a lost one.
        var counts = bounded(table).build(row -> row.getLong(0) >= keys ? 1L : -1L, Types.LONG);
        return env.fromSource(counts, WatermarkStrategy.noWatermarks(), "table")
                .keyBy(count -> 0)
                .reduce(Long::sum)
                .executeAndCollect(1)
                .get(0);
    }

    private static List<Record> rows(TestTable table, LongStream ids) {
        return ids.mapToObj(id -> table.row(id)).toList();
    }

    private static IcebergSourceBuilder bounded(TestTable table) {
        return IcebergSource.forTable(table.address()).bounded();
    }
}
