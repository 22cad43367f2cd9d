package dev.lakeferry.source;

import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A table of orders, and jobs that read it. */
abstract class OnFlink {
    @RegisterExtension
    final Cluster cluster = new Cluster();

    @TempDir
    Path folder;

    TestTable orders;

    @BeforeEach
    void createOrders() {
        orders = TestTable.orders(folder.resolve("orders"));
    }

    static IcebergSourceBuilder source(IcebergTable table) {
        return IcebergSource.forTable(table).monitorInterval(Duration.ofMillis(20));
    }

    IcebergSourceBuilder source() {
        return source(orders.address());
    }

    /** A source that makes a split of each file. */
    IcebergSourceBuilder fileByFile() {
        return source().option("split-size", "1 mb").option("split-file-open-cost", "1 mb");
    }

    Job start(IcebergSourceBuilder source) {
        return start(Cluster.env(2), source);
    }

    Job start(StreamExecutionEnvironment env, IcebergSourceBuilder source) {
        return start(env, source, new Probe(), null);
    }

    Job start(StreamExecutionEnvironment env, IcebergSourceBuilder source, Probe probe, String savepoint) {
        probe.watch(Probe.text(env, source.build(), orders.table().schema()));
        return cluster.submit(env, probe, savepoint);
    }

    /** The rows that {@code orders.append(from, to)} writes. */
    List<String> rows(long from, long to) {
        return orders.range(from, to, "new").stream().map(Rows::text).sorted().toList();
    }
}
