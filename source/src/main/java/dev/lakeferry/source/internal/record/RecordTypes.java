package dev.lakeferry.source.internal.record;

import dev.lakeferry.common.SerializerType;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/** The type of a stream of iceberg-data's records. */
@Internal
public final class RecordTypes {
    private RecordTypes() {}

    /** For records of one schema. It needs no Kryo. */
    public static TypeInformation<Record> of(Schema schema) {
        return new SerializerType<>(Record.class, new RecordSerializer(schema.asStruct()));
    }
}
