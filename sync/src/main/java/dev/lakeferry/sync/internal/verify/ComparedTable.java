package dev.lakeferry.sync.internal.verify;

import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.internal.plan.DeleteManifestCache;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.SplitSerializer;
import dev.lakeferry.source.model.TableLoader;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.Split;

/** One of the two tables, as splits and then as rows in the target's form. It is opened on the task that uses it. */
@Internal
public interface ComparedTable extends Closeable {

    void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException;

    /** Each row is valid only during the call. */
    void read(byte[] split, Consumer<InternalRow> rows) throws IOException;

    @Override
    void close();

    /** Which table is read, and by whose readers. */
    enum Reader {
        SOURCE,
        SOURCE_INDEPENDENTLY,
        TARGET
    }

    static ComparedTable open(Comparison comparison, Reader reader) throws IOException {
        return switch (reader) {
            case SOURCE -> new Iceberg(comparison);
            case SOURCE_INDEPENDENTLY -> new IndependentSource(comparison);
            case TARGET -> new Paimon(comparison);
        };
    }

    /** The source's snapshot, through the sync's readers but with no statistics, so that wrong ones hide no row. */
    final class Iceberg implements ComparedTable {
        private final Comparison comparison;
        private final ReadSpec read;
        private final IcebergSplitReader reads;
        private final SplitSerializer serializer = new SplitSerializer();

        private Iceberg(Comparison comparison) {
            this.comparison = comparison;
            this.read = comparison.read().withoutStatistics();
            this.reads = new IcebergSplitReader(comparison.source());
        }

        @Override
        public void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException {
            var whole = Step.of(Step.Kind.DIFF, null, comparison.sourceSnapshot());
            try (TableLoader loader = comparison.source().open();
                    var plan = new StepPlan(
                            loader.load(),
                            read,
                            SplitSettings.DEFAULT,
                            parallelism,
                            new DeleteManifestCache(),
                            whole)) {
                for (boolean more = true; more; ) {
                    StepPlan.Part part = plan.next();
                    for (IcebergSplit split : part.splits()) {
                        splits.accept(serializer.serialize(split));
                    }
                    more = part.rest() != null;
                }
            }
        }

        @Override
        public void read(byte[] split, Consumer<InternalRow> rows) throws IOException {
            var encoder = new RowEncoder(read.rowType(), comparison.schema());
            try (SplitRows batches = reads.open(serializer.deserialize(serializer.getVersion(), split), read)) {
                for (TaskBatch batch = batches.next(); batch != null; batch = batches.next()) {
                    while (batch.advance()) {
                        rows.accept(encoder.encode(batch.row()));
                    }
                    batch.recycle();
                }
            }
        }

        @Override
        public void close() {
            reads.close();
        }
    }

    /** The target's snapshot, through Paimon's read API. */
    final class Paimon implements ComparedTable {
        private final OpenTable open;
        private final FileStoreTable table;

        private Paimon(Comparison comparison) throws IOException {
            this.open = comparison.target().load();
            this.table = comparison.table(open);
        }

        @Override
        public void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException {
            for (Split split : table.newReadBuilder().newScan().plan().splits()) {
                splits.accept(InstantiationUtil.serializeObject(split));
            }
        }

        @Override
        public void read(byte[] split, Consumer<InternalRow> rows) throws IOException {
            try {
                Split planned = InstantiationUtil.deserializeObject(split, Split.class.getClassLoader());
                table.newReadBuilder().newRead().createReader(planned).forEachRemaining(rows);
            } catch (ClassNotFoundException e) {
                throw new IOException(e);
            }
        }

        @Override
        public void close() {
            open.close();
        }
    }
}
