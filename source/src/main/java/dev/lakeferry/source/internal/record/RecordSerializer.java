package dev.lakeferry.source.internal.record;

import dev.lakeferry.common.StateReader;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/** Serializes the records of one schema, which is stored once, in the snapshot. */
@Internal
public final class RecordSerializer extends TypeSerializer<Record> {
    private static final long serialVersionUID = 1L;

    private final StructType struct;

    RecordSerializer(StructType struct) {
        this.struct = struct;
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public TypeSerializer<Record> duplicate() {
        return this;
    }

    @Override
    public Record createInstance() {
        return GenericRecord.create(struct);
    }

    @Override
    public Record copy(Record from) {
        return RecordCodec.copy(from);
    }

    @Override
    public Record copy(Record from, Record reuse) {
        return copy(from);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public void serialize(Record record, DataOutputView target) throws IOException {
        RecordCodec.writeRecord(struct, record, target);
    }

    @Override
    public Record deserialize(DataInputView source) throws IOException {
        return RecordCodec.readRecord(struct, source);
    }

    @Override
    public Record deserialize(Record reuse, DataInputView source) throws IOException {
        return deserialize(source);
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
        serialize(deserialize(source), target);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RecordSerializer that && struct.equals(that.struct);
    }

    @Override
    public int hashCode() {
        return struct.hashCode();
    }

    @Override
    public TypeSerializerSnapshot<Record> snapshotConfiguration() {
        return new Snapshot(struct);
    }

    /** Savepoints name this class. State survives renamed fields and changed comments, and no other change. */
    @Internal
    public static final class Snapshot implements TypeSerializerSnapshot<Record> {
        private StructType struct;

        /** For Flink, which then calls {@link #readSnapshot}. */
        public Snapshot() {
            this(StructType.of());
        }

        private Snapshot(StructType struct) {
            this.struct = struct;
        }

        @Override
        public int getCurrentVersion() {
            return RecordCodec.VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) throws IOException {
            RecordCodec.writeBytes(RecordCodec.toJson(struct), out);
        }

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
            StateReader.checkVersion("Iceberg record", version, RecordCodec.VERSION);
            struct = RecordCodec.fromJson(RecordCodec.readBytes(in));
        }

        @Override
        public TypeSerializer<Record> restoreSerializer() {
            return new RecordSerializer(struct);
        }

        @Override
        public TypeSerializerSchemaCompatibility<Record> resolveSchemaCompatibility(
                TypeSerializerSnapshot<Record> old) {
            if (!(old instanceof Snapshot before)
                    || !RecordCodec.layout(before.struct).equals(RecordCodec.layout(struct))) {
                return TypeSerializerSchemaCompatibility.incompatible();
            }
            return TypeSerializerSchemaCompatibility.compatibleAsIs();
        }
    }
}
