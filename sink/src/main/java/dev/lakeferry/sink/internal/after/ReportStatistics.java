package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.util.List;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PartitionModification;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.PartitionStatisticsReporter;
import org.jspecify.annotations.Nullable;

/** Tells the catalog a partition's rows, bytes and files, once it has been idle and at the end of input. */
final class ReportStatistics implements Action {
    private final FileStoreTable table;
    private final IdlePartitions partitions;
    private @Nullable PartitionStatisticsReporter reporter;

    ReportStatistics(FileStoreTable table) {
        this.table = table;
        this.partitions = new IdlePartitions(table, Chore.Kind.REPORT_STATISTICS);
    }

    static boolean isOn(FileStoreTable table) {
        return idleMillis(table) > 0
                && !table.partitionKeys().isEmpty()
                && table.coreOptions().partitionedTableInMetastore();
    }

    @Override
    public void resume(Chore chore, long now) {
        partitions.touch(chore.subject(), chore.millis());
    }

    @Override
    public void written(List<CommitMessage> files, @Nullable Long watermark, long now) {
        partitions.touch(files, now);
    }

    @Override
    public List<Chore> due(Committable commit, long now) {
        long idleSince = now - idleMillis(table);
        return partitions.take((path, written) -> commit.last() || written < idleSince);
    }

    @Override
    public List<Chore> owed() {
        return partitions.all();
    }

    /** Only a catalog that lists partitions, as Hive's does, takes statistics. */
    @Override
    public void run(Chore chore, String job) throws Exception {
        if (reporter == null) {
            PartitionModification catalog = table.catalogEnvironment().partitionModification();
            if (catalog == null) {
                return;
            }
            reporter = new PartitionStatisticsReporter(table, catalog);
        }
        reporter.report(chore.subject(), chore.millis());
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(reporter);
    }

    private static long idleMillis(FileStoreTable table) {
        return table.coreOptions()
                .toConfiguration()
                .get(CoreOptions.PARTITION_IDLE_TIME_TO_REPORT_STATISTIC)
                .toMillis();
    }
}
