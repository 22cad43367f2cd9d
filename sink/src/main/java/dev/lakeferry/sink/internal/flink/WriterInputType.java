package dev.lakeferry.sink.internal.flink;

import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Gives Flink the {@link WriterInputSerializer}. */
final class WriterInputType extends TypeInformation<WriterInput> {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeSerializer<WriterInput> createSerializer(SerializerConfig config) {
        return new WriterInputSerializer();
    }

    /** Abstract in Flink 1.20. */
    public TypeSerializer<WriterInput> createSerializer(ExecutionConfig config) {
        return new WriterInputSerializer();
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
    public Class<WriterInput> getTypeClass() {
        return WriterInput.class;
    }

    @Override
    public boolean isKeyType() {
        return false;
    }

    @Override
    public boolean canEqual(@Nullable Object other) {
        return other instanceof WriterInputType;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return canEqual(other);
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    @Override
    public String toString() {
        return "PaimonRow";
    }
}
