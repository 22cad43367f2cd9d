package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.SplitSerializer;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** Reads all rows of one snapshot outside a Flink source, for {@code verify}. One task plans, and any task reads. */
@Internal
public interface SnapshotReader extends Closeable {
    void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException;

    /** Each row is valid only during the call. */
    void read(byte[] split, Consumer<RowData> rows) throws IOException;

    @Override
    void close();

    /** Reads with Iceberg's own planning and readers, so that it shares no fault with ours. */
    static SnapshotReader independent(TableAddress table, @Nullable Long snapshotId, ReadSpec read) {
        return new IndependentSnapshotReader(table, snapshotId, read);
    }

    /** Reads as {@code IcebergSource} does. */
    static SnapshotReader of(TableAddress table, @Nullable Long snapshotId, ReadSpec read) {
        var reader = new IcebergSplitReader(table);
        var serializer = new SplitSerializer();
        return new SnapshotReader() {
            @Override
            public void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException {
                try (TableLoader loader = table.open();
                        StepPlan plan = new StepPlanner(parallelism).wholeSnapshot(loader.load(), read, snapshotId)) {
                    StepPlan.Part part;
                    do {
                        part = plan.next();
                        for (IcebergSplit split : part.splits()) {
                            splits.accept(serializer.serialize(split));
                        }
                    } while (!part.last());
                }
            }

            @Override
            public void read(byte[] split, Consumer<RowData> rows) throws IOException {
                try (SplitRows batches = reader.open(serializer.deserialize(serializer.getVersion(), split), read)) {
                    for (TaskBatch batch = batches.next(); batch != null; batch = batches.next()) {
                        while (batch.advance()) {
                            rows.accept(batch.row());
                        }
                        batch.recycle();
                    }
                }
            }

            @Override
            public void close() {
                reader.close();
            }
        };
    }
}
