package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriterInput;
import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;

/** Routed rows for one receiver, which cross the network as one record. Each follows its size, partition hash and bucket. */
final class RowBlock {
    /** A little less than one of Flink's network buffers. */
    private static final int BYTES = 30 << 10;

    private static final int HEADER = 3 * Integer.BYTES;

    private final int fields;
    private final MemorySegment memory;
    private int size;

    /** It has room for this row at least. A receiver's first block of a batch is small, since it may get only a few rows. */
    RowBlock(WriterInput row, boolean first) {
        this(
                row.row.getFieldCount(),
                new byte[Math.max(first ? BYTES / 8 : BYTES, HEADER + row.row.getSizeInBytes())],
                0);
    }

    private RowBlock(int fields, byte[] bytes, int size) {
        this.fields = fields;
        this.memory = MemorySegment.wrap(bytes);
        this.size = size;
    }

    boolean hasRoomFor(WriterInput input) {
        return HEADER + input.row.getSizeInBytes() <= memory.size() - size;
    }

    void add(WriterInput input) {
        BinaryRow row = input.row;
        memory.putInt(size, row.getSizeInBytes());
        memory.putInt(size + Integer.BYTES, input.partitionHash);
        memory.putInt(size + 2 * Integer.BYTES, input.bucket);
        System.arraycopy(
                row.getSegments()[0].getArray(),
                row.getOffset(),
                memory.getArray(),
                size + HEADER,
                row.getSizeInBytes());
        size += HEADER + row.getSizeInBytes();
    }

    void handTo(StepTask task) throws Exception {
        MemorySegment[] segments = {memory};
        var input = new WriterInput();
        for (int at = 0, length; at < size; at += HEADER + length) {
            length = memory.getInt(at);
            input.partitionHash = memory.getInt(at + Integer.BYTES);
            input.bucket = memory.getInt(at + 2 * Integer.BYTES);
            input.row = new BinaryRow(fields);
            input.row.pointTo(segments, at + HEADER, length);
            task.accept(input);
        }
    }

    void writeTo(DataOutputView out) throws IOException {
        out.writeInt(fields);
        out.writeInt(size);
        out.write(memory.getArray(), 0, size);
    }

    static RowBlock readFrom(DataInputView in) throws IOException {
        int fields = in.readInt();
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new RowBlock(fields, bytes, bytes.length);
    }
}
