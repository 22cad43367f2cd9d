package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.engine.TableSupport;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs, once when the job is built, what the owner of a table might expect of the sink and will not get. */
final class TableNotes {
    private static final Logger LOG = LoggerFactory.getLogger(TableNotes.class);

    private TableNotes() {}

    /** {@code schema} is the {@code stored} one with the job's own options. */
    static void log(String table, TableSchema stored, TableSchema schema) {
        TableSupport.divertingReadOption(stored.options())
                .ifPresent(option -> LOG.warn(
                        "{} has the option {}, so a plain read may not show the rows that this job writes. Remove it from the table, and give it to the readers that need it.",
                        table,
                        option));
        List<String> passedOver = StockOptions.passedOver(schema.options());
        if (!passedOver.isEmpty()) {
            LOG.info(
                    "These options of {} tune the stock sink's operators, and do not apply to this sink: {}.",
                    table,
                    passedOver);
        }
        if (schema.crossPartitionUpdate() && RowRouter.mode(schema) != BucketMode.KEY_DYNAMIC) {
            LOG.warn(
                    "The key of {} lacks partition columns, and only bucket=-1 has an index. A key leaves a partition only by a retraction that names that partition.",
                    table);
        }
        var options = CoreOptions.fromMap(schema.options()).toConfiguration();
        if (options.contains(StockOptions.IDLE_TIME_TO_DONE) && !options.contains(StockOptions.PARTITION_INTERVAL)) {
            LOG.warn(
                    "{} has partition.idle-time-to-done and no partition.time-interval, so no idle partition is marked done.",
                    table);
        }
    }
}
