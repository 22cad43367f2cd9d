package dev.lakeferry.sync.internal.job;

import dev.lakeferry.common.SerializerType;
import dev.lakeferry.common.WireSerializer;
import java.io.IOException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;

/** A record between tasks. A row goes as the bytes that it was encoded to. */
final class SyncRecordSerializer extends WireSerializer<SyncRecord> {
    static final TypeInformation<SyncRecord> TYPE = new SerializerType<>(SyncRecord.class, new SyncRecordSerializer());
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(SyncRecord record, DataOutputView out) throws IOException {
        if (record.kind != SyncRecord.Kind.ROW) {
            out.writeInt(-1);
            out.writeUTF(record.kind.name());
            out.writeInt(record.bytes.length);
            out.write(record.bytes);
            return;
        }
        BinaryRow row = record.row;
        out.writeInt(row.getSizeInBytes());
        out.writeInt(row.getFieldCount());
        out.writeInt(record.bucket);
        out.write(row.getSegments()[0].getArray(), row.getOffset(), row.getSizeInBytes());
    }

    @Override
    public SyncRecord deserialize(DataInputView in) throws IOException {
        int size = in.readInt();
        if (size < 0) {
            return new SyncRecord(SyncRecord.Kind.valueOf(in.readUTF()), read(in, in.readInt()));
        }
        var record = new SyncRecord(SyncRecord.Kind.ROW);
        record.row = new BinaryRow(in.readInt());
        record.bucket = in.readInt();
        record.row.pointTo(MemorySegment.wrap(read(in, size)), 0, size);
        return record;
    }

    @Override
    public SyncRecord createInstance() {
        return new SyncRecord(SyncRecord.Kind.END);
    }

    private static byte[] read(DataInputView in, int size) throws IOException {
        byte[] bytes = new byte[size];
        in.readFully(bytes);
        return bytes;
    }
}
