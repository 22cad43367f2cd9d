package dev.lakeferry.it.scale;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.FileUtils;

/**
 * Cross-partition upsert with many keys, in the heap that this JVM is given. One job writes the keys. A second, at
 * another parallelism, indexes them from the table and moves every tenth. docs/performance.md has the command.
 */
public final class KeyScale {
    private static final RowType TYPE =
            RowType.of(new LogicalType[] {new BigIntType(false), new IntType()}, new String[] {"id", "part"});
    private static final long PRIME = 2_654_435_761L;
    private static final int PARTITIONS = 8;
    private static final int MOVED = 10;

    private KeyScale() {}

    /** Takes the number of keys. */
    public static void main(String[] args) throws Exception {
        int keys = Integer.parseInt(args[0]);
        Path folder = Files.createTempDirectory("lakeferry-keys");
        try {
            write(folder, keys, 1, 2);
            write(folder, keys, MOVED, 3);
            check(folder, keys);
            System.out.printf(
                    "Each of %,d keys is in its partition once, in a heap of %,d MB.%n",
                    keys, Runtime.getRuntime().maxMemory() >> 20);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    /** Writes the keys that are multiples of {@code step}, in shuffled order. */
    private static void write(Path folder, int keys, int step, int parallelism) throws Exception {
        var env = StreamExecutionEnvironment.createLocalEnvironment(
                parallelism, Configuration.fromMap(PaimonTables.options("""
                rest.address=127.0.0.1 rest.bind-address=127.0.0.1 rest.bind-port=0
                jobmanager.bind-host=127.0.0.1 taskmanager.bind-host=127.0.0.1
                pipeline.object-reuse=true execution.checkpointing.interval=10s restart-strategy.type=none
                """)));
        long rows = (keys + step - 1L) / step;
        env.fromSequence(0, rows - 1)
                .<RowData>map(number -> row(number * PRIME % rows * step, step), InternalTypeInfo.of(TYPE))
                .sinkTo(PaimonSink.forTable(PaimonTable.at(folder.toString()))
                        .createIfMissing(List.of("id"), List.of("part"))
                        .build());
        System.out.printf(
                "Wrote %,d keys at parallelism %s in %.1f s.%n",
                rows, parallelism, env.execute().getNetRuntime() / 1e3);
    }

    private static RowData row(long key, int step) {
        return GenericRowData.of(key, partition(key, step));
    }

    private static int partition(long key, int step) {
        return (int) ((key + step) % PARTITIONS);
    }

    private static void check(Path folder, int keys) throws IOException {
        var seen = new BitSet(keys);
        var read = PaimonTables.load(folder).newReadBuilder();
        read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> {
            int key = (int) row.getLong(0);
            if (seen.get(key) || row.getInt(1) != partition(key, key % MOVED == 0 ? MOVED : 1)) {
                throw new AssertionError(
                        "Key %s is twice in the table, or wrongly in partition %s.".formatted(key, row.getInt(1)));
            }
            seen.set(key);
        });
        assertThat(seen.cardinality()).isEqualTo(keys);
    }
}
