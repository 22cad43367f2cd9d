package dev.lakeferry.sync.internal.verify;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.engine.SnapshotReader;
import dev.lakeferry.sync.internal.table.TargetEncoder;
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
            // With no statistics, so that wrong ones hide no row.
            case SOURCE ->
                new Iceberg(
                        SnapshotReader.of(
                                comparison.source(),
                                comparison.sourceSnapshot(),
                                comparison.read().withoutStatistics()),
                        comparison);
            case SOURCE_INDEPENDENTLY ->
                new Iceberg(
                        SnapshotReader.independent(comparison.source(), comparison.sourceSnapshot(), comparison.read()),
                        comparison);
            case TARGET -> new Paimon(comparison);
        };
    }

    /** The source's snapshot, with its rows encoded as sync would write them. */
    record Iceberg(SnapshotReader reader, Comparison comparison) implements ComparedTable {
        @Override
        public void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException {
            reader.plan(parallelism, splits);
        }

        @Override
        public void read(byte[] split, Consumer<InternalRow> rows) throws IOException {
            var encoder = new TargetEncoder(comparison.read(), comparison.schema());
            reader.read(split, row -> rows.accept(encoder.encode(row)));
        }

        @Override
        public void close() {
            reader.close();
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
