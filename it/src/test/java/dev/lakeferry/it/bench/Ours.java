package dev.lakeferry.it.bench;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.data.RowData;

/** Lakeferry's side of the benchmark. */
public final class Ours extends Contender {

    public static void main(String[] args) throws Exception {
        new Ours().serve();
    }

    @Override
    protected DataStream<RowData> read(StreamExecutionEnvironment env, String source) {
        return env.fromSource(
                IcebergSource.forTable(IcebergTable.at(source)).bounded().build(),
                WatermarkStrategy.noWatermarks(),
                "source");
    }

    @Override
    protected void write(DataStream<RowData> rows, String target) {
        rows.sinkTo(PaimonSink.forTable(PaimonTable.at(target)).build());
    }

    @Override
    protected void mirror(String source, String target) throws Exception {
        TestStreamEnvironment.setAsContext(cluster(), PARALLELISM);
        List<String> command = Copies.words(
                "sync",
                "--once",
                "--parallelism=" + PARALLELISM,
                "-Dexecution.attached=true",
                Copies.flags("from", source, settings("from")),
                Copies.flags("to", target, settings("to")));
        if (Lakeferry.commandLine(false).execute(command.toArray(String[]::new)) != 0) {
            throw new IllegalStateException("The sync failed.");
        }
    }

    static String[] sync(String flag, Object source, Object target) {
        return new String[] {"sync", flag, "--parallelism=" + PARALLELISM, "--from=" + source, "--to=" + target};
    }

    @Override
    protected String icebergCatalog() {
        return "'type' = 'lakeferry-iceberg'";
    }

    @Override
    protected String paimonConnector() {
        return "lakeferry-paimon";
    }
}
