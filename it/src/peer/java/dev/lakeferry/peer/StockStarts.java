package dev.lakeferry.peer;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.CloseableIterator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.source.IcebergSource;
import org.apache.iceberg.hadoop.HadoopTables;

/**
 * Prints "row OPTIONS ID" for each row that the stock source reads under each set of options.
 *
 * <p>Arguments: the table; the id in its last snapshot; a file with the one id -1, and its size; then sets of options
 * such as {@code a=1,b=2}. A read that follows the table has shown all it will once it has seen that file appended.
 */
public final class StockStarts {
    private StockStarts() {}

    public static void main(String[] args) throws Exception {
        List<String> cases = Arrays.asList(args).subList(4, args.length);
        try (CloseableIterator<String> rows = read(args[0], having(cases, "streaming=false"))) {
            rows.forEachRemaining(row -> System.out.println("row " + row));
        }

        Table table = new HadoopTables().load(args[0]);
        DataFile marker = DataFiles.builder(table.spec())
                .withPath(args[2])
                .withFileSizeInBytes(Long.parseLong(args[3]))
                .withRecordCount(1)
                .build();
        List<String> following = having(cases, "streaming=true");
        Set<String> starting = new HashSet<>(following);
        starting.removeAll(having(cases, "EXCLUSIVE"));
        Set<String> open = new HashSet<>(following);
        try (CloseableIterator<String> rows = read(args[0], following)) {
            String pacer = starting.iterator().next();
            while (!open.isEmpty()) {
                String[] row = rows.next().split(" ");
                boolean marked = row[1].equals("-1");
                if (marked) {
                    open.remove(row[0]);
                } else {
                    System.out.println("row " + row[0] + " " + row[1]);
                }
                // A read that leaves the newest snapshot out may start late, so the marker comes again and again.
                boolean started = row[1].equals(args[1]) && starting.remove(row[0]) && starting.isEmpty();
                if (started || (marked && row[0].equals(pacer))) {
                    table.newFastAppend().appendFile(marker).commit();
                }
            }
        }
        System.exit(0);
    }

    private static List<String> having(List<String> cases, String text) {
        return cases.stream().filter(options -> options.contains(text)).toList();
    }

    private static CloseableIterator<String> read(String table, List<String> cases) throws Exception {
        var env = StreamExecutionEnvironment.createLocalEnvironment(1, PeerFlink.configuration());
        DataStream<String> all = null;
        for (String options : cases) {
            Map<String, String> settings = Arrays.stream(options.split(","))
                    .map(option -> option.split("="))
                    .collect(Collectors.toMap(option -> option[0], option -> option[1]));
            var source = IcebergSource.forRowData()
                    .tableLoader(TableLoader.fromHadoopTable(table))
                    .set("monitor-interval", "200ms")
                    .setAll(settings)
                    .build();
            DataStream<String> rows = env.fromSource(
                            source, WatermarkStrategy.noWatermarks(), options, TypeInformation.of(RowData.class))
                    .map(row -> options + " " + row.getLong(0));
            all = all == null ? rows : all.union(rows);
        }
        env.getConfig().enableObjectReuse();
        return all.executeAndCollect();
    }
}
