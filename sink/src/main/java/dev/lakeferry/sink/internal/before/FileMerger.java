package dev.lakeferry.sink.internal.before;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/** Puts fewer files in place of the small ones that the writers have made for one checkpoint, for {@code precommit-compact}. */
@Internal
public sealed interface FileMerger permits NewFileMerger, ChangelogJoiner {
    /** A table with no key has its data files merged, unless it has buckets. A keyed one has its changelog files joined. */
    static boolean isOn(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        return options.toConfiguration().get(StockOptions.PRECOMMIT_COMPACT)
                && (schema.primaryKeys().isEmpty()
                        ? RowRouter.mode(schema) == BucketMode.BUCKET_UNAWARE && !options.dataEvolutionEnabled()
                        : options.changelogProducer() != CoreOptions.ChangelogProducer.NONE);
    }

    static FileMerger of(FileStoreTable table, String[] spillFolders) {
        return table.primaryKeys().isEmpty() ? new NewFileMerger(table, spillFolders) : new ChangelogJoiner(table);
    }

    /**
     * Takes results of one partition, and gives those to commit. A bucket's results keep their order.
     *
     * @param replaced is told the files that are no longer needed
     */
    List<WriteResult> merge(BinaryRow partition, List<WriteResult> results, Consumer<Path> replaced) throws Exception;
}
