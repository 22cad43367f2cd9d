package dev.lakeferry.sink.engine;

import dev.lakeferry.common.SerializerType;
import dev.lakeferry.common.WireSerializer;
import dev.lakeferry.sink.internal.row.RowEncoder;
import java.io.IOException;
import java.io.Serializable;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.util.InstantiationUtil;
import org.apache.paimon.data.BinaryRow;
import org.jspecify.annotations.Nullable;

/**
 * What travels between the operators of the sink, and of sync: an encoded row, or a signal such as "a checkpoint
 * follows". It never reaches state. One object is reused for all rows, so a receiver must be done with it on return.
 */
@Internal
public final class WriterInput {
    public static final TypeInformation<WriterInput> TYPE = new SerializerType<>(WriterInput.class, new Serializer());

    /** Null for a row. Signals are rare, and cross the network in Java's serialized form. */
    public final @Nullable Serializable signal;

    public BinaryRow row = BinaryRow.EMPTY_ROW;
    public int partitionHash;

    /** The row's bucket, or its key's hash while a dynamic bucket is yet to be assigned. */
    public int bucket;

    /** The receiver, for a sender that chooses it itself, as sync's do. It does not cross the network. */
    public int channel;

    public WriterInput() {
        this(null);
    }

    public WriterInput(@Nullable Serializable signal) {
        this.signal = signal;
    }

    /** Sends this to each of the receivers. */
    public void broadcast(int receivers, Consumer<WriterInput> out) {
        for (channel = 0; channel < receivers; channel++) {
            out.accept(this);
        }
    }

    private static final class Serializer extends WireSerializer<WriterInput> {
        private static final long serialVersionUID = 1L;
        private static final int SIGNAL = -1;
        private static final BytePrimitiveArraySerializer BYTES = BytePrimitiveArraySerializer.INSTANCE;

        @Override
        public void serialize(WriterInput input, DataOutputView out) throws IOException {
            if (input.signal != null) {
                out.writeInt(SIGNAL);
                BYTES.serialize(InstantiationUtil.serializeObject(input.signal), out);
                return;
            }
            BinaryRow row = input.row;
            out.writeInt(row.getFieldCount());
            out.writeInt(input.partitionHash);
            out.writeInt(input.bucket);
            out.writeInt(row.getSizeInBytes());
            out.write(row.getSegments()[0].getArray(), row.getOffset(), row.getSizeInBytes());
        }

        @Override
        public WriterInput deserialize(DataInputView in) throws IOException {
            int fields = in.readInt();
            if (fields == SIGNAL) {
                try {
                    ClassLoader job = Thread.currentThread().getContextClassLoader();
                    return new WriterInput(InstantiationUtil.deserializeObject(BYTES.deserialize(in), job));
                } catch (ClassNotFoundException e) {
                    throw new IOException(e);
                }
            }
            var input = new WriterInput();
            input.partitionHash = in.readInt();
            input.bucket = in.readInt();
            input.row = RowEncoder.decode(BYTES.deserialize(in), new BinaryRow(fields));
            return input;
        }

        @Override
        public WriterInput createInstance() {
            return new WriterInput();
        }
    }
}
