package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.common.WireSerializer;
import dev.lakeferry.sink.internal.flink.WriterInput.Begin;
import dev.lakeferry.sink.internal.flink.WriterInput.Checkpoint;
import dev.lakeferry.sink.internal.flink.WriterInput.Row;
import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.state.WrittenPartitions;
import java.io.IOException;
import java.util.Set;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.paimon.data.BinaryRow;

/** The form of {@link WriterInput} between tasks. It never reaches state, as unaligned checkpoints are refused. */
final class WriterInputSerializer extends WireSerializer<WriterInput> {
    private static final long serialVersionUID = 1L;
    private static final BytePrimitiveArraySerializer BYTES = BytePrimitiveArraySerializer.INSTANCE;
    private static final int ROW = 0;
    private static final int CHECKPOINT = 1;
    private static final int BEGIN = 2;

    @Override
    public void serialize(WriterInput input, DataOutputView out) throws IOException {
        if (input instanceof Row row) {
            out.writeByte(ROW);
            out.writeInt(row.partitionHash());
            out.writeInt(row.slot());
            BinaryRow data = row.data();
            out.writeInt(data.getFieldCount());
            out.writeInt(data.getSizeInBytes());
            out.write(data.getSegments()[0].getArray(), data.getOffset(), data.getSizeInBytes());
        } else if (input instanceof Checkpoint checkpoint) {
            out.writeByte(CHECKPOINT);
            out.writeLong(checkpoint.id());
        } else if (input instanceof Begin begin) {
            var fields = new StateWriter();
            fields.writeList(begin.spillFolders(), fields::writeText);
            fields.writeBoolean(begin.restored().all());
            fields.writeList(begin.restored().hashes(), fields::writeInt);
            out.writeByte(BEGIN);
            BYTES.serialize(fields.getCopyOfBuffer(), out);
        }
    }

    @Override
    public WriterInput deserialize(DataInputView in) throws IOException {
        return switch (in.readByte()) {
            case ROW -> {
                int partitionHash = in.readInt();
                int slot = in.readInt();
                var data = new BinaryRow(in.readInt());
                yield new Row(partitionHash, slot, RowEncoder.decode(BYTES.deserialize(in), data));
            }
            case CHECKPOINT -> new Checkpoint(in.readLong());
            default -> {
                var fields = new StateReader(BYTES.deserialize(in));
                yield new Begin(
                        fields.readList(fields::readText),
                        new WrittenPartitions(fields.readBoolean(), Set.copyOf(fields.readList(fields::readInt))));
            }
        };
    }

    @Override
    public WriterInput createInstance() {
        return new Checkpoint(0);
    }
}
