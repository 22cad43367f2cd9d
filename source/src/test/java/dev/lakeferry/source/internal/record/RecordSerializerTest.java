package dev.lakeferry.source.internal.record;

import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static dev.lakeferry.source.testing.RandomRecords.comparable;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.InstantiationUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;

class RecordSerializerTest {
    private static final List<Record> RECORDS = RandomRecords.of(ALL_TYPES, 200, 10);

    private static TypeSerializer<Record> serializer(Schema schema) {
        return new RecordConverter(schema).type().createSerializer(new SerializerConfigImpl());
    }

    private static byte[] state(List<Record> records) throws IOException {
        var out = new DataOutputSerializer(1024);
        TypeSerializerSnapshotSerializationUtil.writeSerializerSnapshot(
                out, serializer(ALL_TYPES).snapshotConfiguration());
        for (Record record : records) {
            serializer(ALL_TYPES).serialize(record, out);
        }
        return out.getCopyOfBuffer();
    }

    private static List<Record> restore(byte[] state) throws IOException {
        var in = new DataInputDeserializer(state);
        TypeSerializer<Record> serializer = TypeSerializerSnapshotSerializationUtil.<Record>readSerializerSnapshot(
                        in, RecordSerializerTest.class.getClassLoader())
                .restoreSerializer();
        List<Record> records = new ArrayList<>();
        while (in.available() > 0) {
            records.add(serializer.deserialize(in));
        }
        return records;
    }

    @Test
    void everyTypeSurvivesTheSerializerAndItsSnapshot() throws Exception {
        assertThat(comparable(restore(state(RECORDS)))).isEqualTo(comparable(RECORDS));
        assertThat(InstantiationUtil.clone(new RecordConverter(ALL_TYPES).type()))
                .isEqualTo(new RecordConverter(ALL_TYPES).type());
        assertThat(InstantiationUtil.clone(serializer(ALL_TYPES))).isEqualTo(serializer(ALL_TYPES));
    }

    @Test
    void stateOfTheFirstVersionIsRead() throws IOException {
        try (InputStream bytes = getClass().getResourceAsStream("/frozen/records-v1.bin");
                InputStream text = getClass().getResourceAsStream("/frozen/records-v1.txt")) {
            assertThat(comparable(restore(bytes.readAllBytes())) + "\n")
                    .isEqualTo(new String(text.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    @Test
    void kryoStateOfTheFirstVersionIsRead() {
        try (var input = new Input(getClass().getResourceAsStream("/frozen/kryo-record-v1.bin"))) {
            Record record = new KryoRecordSerializer().read(new Kryo(), input, GenericRecord.class);
            assertThat(List.of(record.getField("id"), record.getField("text"))).isEqualTo(List.of(7L, "seven"));
        }
    }

    @Test
    void stateOfALaterVersionIsRefused() {
        assertThatThrownBy(() -> new RecordSerializer.Snapshot().readSnapshot(2, new DataInputDeserializer(), null))
                .hasMessageContaining("version 2");
    }

    @Test
    void aCopySharesNothingMutable() {
        Schema schema = new Schema(optional(1, "list", Types.ListType.ofRequired(2, Types.FixedType.ofLength(1))));
        byte[] bytes = {1};
        Record copy = serializer(schema).copy(GenericRecord.create(schema).copy("list", List.of(bytes)));
        bytes[0] = 2;
        assertThat(comparable(copy)).isEqualTo(List.of(List.of("fixed 01")));
        assertThat(comparable(RECORDS.stream().map(serializer(ALL_TYPES)::copy).toList()))
                .isEqualTo(comparable(RECORDS));
    }

    @Test
    void stateSurvivesARenameButNotAnotherColumnOrType() {
        var before = serializer(new Schema(optional(1, "a", Types.IntegerType.get())))
                .snapshotConfiguration();
        Function<NestedField, TypeSerializerSchemaCompatibility<Record>> to =
                field -> serializer(new Schema(field)).snapshotConfiguration().resolveSchemaCompatibility(before);
        assertThat(to.apply(optional(1, "b", Types.IntegerType.get())).isCompatibleAsIs())
                .isTrue();
        assertThat(to.apply(optional(2, "a", Types.IntegerType.get())).isIncompatible())
                .isTrue();
        assertThat(to.apply(optional(1, "a", Types.LongType.get())).isIncompatible())
                .isTrue();
    }

    @Test
    void aRecordThatDoesNotFitIsRefused() {
        Schema schema = ALL_TYPES.select("day");
        var out = new DataOutputSerializer(16);
        assertThatThrownBy(() -> serializer(schema).serialize(RECORDS.get(0), out))
                .hasMessageContaining("Cannot serialize a record");
        assertThatThrownBy(() -> serializer(schema)
                        .serialize(GenericRecord.create(schema).copy("day", "Monday"), out))
                .hasMessageContainingAll("'day'", "date");
    }
}
