package dev.lakeferry.source.internal.record;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/** The type of a stream of iceberg-data's records of one schema. It needs no Kryo. */
@Internal
public final class RecordTypeInfo extends TypeInformation<Record> {
    private static final long serialVersionUID = 1L;

    private final StructType struct;

    public RecordTypeInfo(Schema schema) {
        this.struct = schema.asStruct();
    }

    @Override
    public TypeSerializer<Record> createSerializer(SerializerConfig config) {
        return new RecordSerializer(struct);
    }

    /** The overload that Flink 1.20 declares abstract. */
    public TypeSerializer<Record> createSerializer(ExecutionConfig config) {
        return new RecordSerializer(struct);
    }

    @Override
    public boolean isBasicType() {
        return false;
    }

    @Override
    public boolean isTupleType() {
        return false;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public int getTotalFields() {
        return 1;
    }

    @Override
    public Class<Record> getTypeClass() {
        return Record.class;
    }

    @Override
    public boolean isKeyType() {
        return false;
    }

    @Override
    public boolean canEqual(Object other) {
        return other instanceof RecordTypeInfo;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RecordTypeInfo that && struct.equals(that.struct);
    }

    @Override
    public int hashCode() {
        return struct.hashCode();
    }

    @Override
    public String toString() {
        return "IcebergRecord(" + struct + ")";
    }
}
