package dev.lakeferry.peer;

import dev.lakeferry.it.bench.Contender;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.source.IcebergSource;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.flink.sink.FlinkSinkBuilder;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTableFactory;

/** The stock connectors' side of the benchmark. */
public final class StockContender extends Contender {

    public static void main(String[] args) throws Exception {
        new StockContender().serve();
    }

    @Override
    protected DataStream<RowData> read(StreamExecutionEnvironment env, String source) {
        TableLoader loader = settings("from").isEmpty()
                ? TableLoader.fromHadoopTable(source)
                : TableLoader.fromCatalog(
                        CatalogLoader.rest("default", new Configuration(), settings("from")),
                        TableIdentifier.parse(source));
        DataStream<RowData> rows = IcebergSource.forRowData()
                .tableLoader(loader)
                .splitSize(SPLIT_BYTES)
                .buildStream(env);
        rows.getTransformation().setParallelism(env.getParallelism());
        return rows;
    }

    @Override
    protected void write(DataStream<RowData> rows, String target) {
        Options options = Options.fromMap(settings("to"));
        options.set("path", target);
        var table = settings("to").isEmpty()
                ? FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(target))
                : FileStoreTableFactory.create(CatalogContext.create(options));
        new FlinkSinkBuilder(table)
                .forRowData(rows)
                // In SQL the stock sink makes this call itself, with these defaults.
                .clusteringIfPossible(table.options().get("clustering.columns"), "auto", true, 100)
                .build();
    }

    @Override
    protected String icebergCatalog() {
        return "'type' = 'iceberg', 'catalog-type' = 'hadoop'";
    }

    @Override
    protected String paimonConnector() {
        return "paimon";
    }
}
