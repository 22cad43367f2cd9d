package dev.lakeferry.it.deployment;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A user's job of the two connectors. It runs on a cluster from a jar of this class alone. */
public final class ConnectorJob {
    private ConnectorJob() {}

    /** Takes a REST catalog's address, a table in it, and the target's folder. */
    public static void main(String[] args) throws Exception {
        var env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.enableCheckpointing(1_000);
        var from = IcebergTable.inCatalog(
                Map.of("type", "rest", "uri", args[0], "token", System.getenv("TOKEN")), args[1]);
        env.fromSource(
                        IcebergSource.forTable(from)
                                .changes(env)
                                .monitorInterval(Duration.ofMillis(500))
                                .build(),
                        WatermarkStrategy.noWatermarks(),
                        "orders")
                .uid("source")
                .sinkTo(PaimonSink.forTable(PaimonTable.at(args[2]))
                        .createIfMissing(List.of("id"), List.of())
                        .build())
                .uid("sink");
        env.execute("connectors");
    }
}
