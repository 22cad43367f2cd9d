package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.ClusterKey;
import dev.lakeferry.sink.internal.before.LocalMerge;
import dev.lakeferry.sink.internal.row.RowEncoder;
import java.io.IOException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.JoinedRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.sort.BinaryExternalSortBuffer;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** Sorts one writer's rows by their cluster keys, in a buffer of {@code write-buffer-size} that spills to disk. */
@SuppressWarnings("NullAway.Init") // Set in open().
final class ClusterSortOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private transient ClusterKey key;
    private transient IOManager disk;
    /** Holds the key's fields, and then the encoded row as one more. */
    private transient BinaryExternalSortBuffer buffer;

    ClusterSortOperator(SinkPlan plan) {
        super(plan);
    }

    @Override
    public void open() {
        CoreOptions options = plan.options();
        key = new ClusterKey(plan.schema());
        disk = IOManager.create(spillFolders());
        buffer = BinaryExternalSortBuffer.create(
                disk,
                RowType.of(Stream.concat(key.type().getFieldTypes().stream(), Stream.of(DataTypes.BYTES()))
                        .toArray(DataType[]::new)),
                IntStream.range(0, key.type().getFieldCount()).toArray(),
                Math.max(options.writeBufferSize(), LocalMerge.FEWEST_PAGES * options.pageSize()),
                options.pageSize(),
                options.localSortMaxNumFileHandles(),
                BucketWriters.spillCompression(options),
                options.writeBufferSpillDiskSize());
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws IOException {
        BinaryRow row = element.getValue().row;
        buffer.write(new JoinedRow(key.of(row), GenericRow.of((Object) row.toBytes())));
    }

    @Override
    public void endInput() throws IOException {
        int keyFields = key.type().getFieldCount();
        var sent = new StreamRecord<>(new WriterInput());
        var row = new BinaryRow(plan.schema().fields().size());
        var sorted = buffer.sortedIterator();
        for (var next = sorted.next(new BinaryRow(keyFields + 1)); next != null; next = sorted.next(next)) {
            sent.getValue().row = RowEncoder.decode(next.getBinary(keyFields), row);
            output.collect(sent);
        }
        buffer.clear();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(disk, super::close);
    }
}
