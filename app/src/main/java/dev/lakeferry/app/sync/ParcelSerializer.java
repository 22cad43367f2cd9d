package dev.lakeferry.app.sync;

import dev.lakeferry.common.internal.SerializerType;
import dev.lakeferry.common.internal.WireSerializer;
import java.io.IOException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;

/** A parcel between tasks. A row goes as the bytes that it was encoded to. */
final class ParcelSerializer extends WireSerializer<Parcel> {
    static final TypeInformation<Parcel> TYPE = new SerializerType<>(Parcel.class, new ParcelSerializer());
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Parcel parcel, DataOutputView out) throws IOException {
        if (parcel.kind != Parcel.Kind.ROW) {
            out.writeInt(-1);
            out.writeUTF(parcel.kind.name());
            out.writeInt(parcel.bytes.length);
            out.write(parcel.bytes);
            return;
        }
        BinaryRow row = parcel.row;
        out.writeInt(row.getSizeInBytes());
        out.writeInt(row.getFieldCount());
        out.writeInt(parcel.bucket);
        out.write(row.getSegments()[0].getArray(), row.getOffset(), row.getSizeInBytes());
    }

    @Override
    public Parcel deserialize(DataInputView in) throws IOException {
        int size = in.readInt();
        if (size < 0) {
            return new Parcel(Parcel.Kind.valueOf(in.readUTF()), read(in, in.readInt()));
        }
        var parcel = new Parcel(Parcel.Kind.ROW);
        parcel.row = new BinaryRow(in.readInt());
        parcel.bucket = in.readInt();
        parcel.row.pointTo(MemorySegment.wrap(read(in, size)), 0, size);
        return parcel;
    }

    @Override
    public Parcel createInstance() {
        return new Parcel(Parcel.Kind.END);
    }

    private static byte[] read(DataInputView in, int size) throws IOException {
        byte[] bytes = new byte[size];
        in.readFully(bytes);
        return bytes;
    }
}
