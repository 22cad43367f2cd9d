package dev.lakeferry.source.internal.record;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import dev.lakeferry.common.StateReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types.StructType;

/**
 * Writes a record with its schema, so that any reader can make sense of it. It calls only methods that Kryo 2 and
 * Kryo 5 share. Like the Kryo instance that makes it, it serves one thread.
 */
@Internal
public final class KryoRecordSerializer extends Serializer<GenericRecord> {
    private static final int CACHED_SCHEMAS = 64;

    private final Map<StructType, byte[]> written = new HashMap<>();
    private final Map<ByteBuffer, StructType> parsed = new HashMap<>();

    @Override
    public void write(Kryo kryo, Output output, GenericRecord record) {
        var bytes = new DataOutputSerializer(256);
        try {
            bytes.writeInt(RecordCodec.VERSION);
            RecordCodec.writeBytes(cached(written, record.struct(), RecordCodec::toJson), bytes);
            RecordCodec.writeRecord(record.struct(), record, bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        output.writeInt(bytes.length());
        output.writeBytes(bytes.getSharedBuffer(), 0, bytes.length());
    }

    @Override
    public GenericRecord read(Kryo kryo, Input input, Class<? extends GenericRecord> type) {
        var bytes = new DataInputDeserializer(input.readBytes(input.readInt()));
        try {
            StateReader.checkVersion("Iceberg record", bytes.readInt(), RecordCodec.VERSION);
            byte[] json = RecordCodec.readBytes(bytes);
            return RecordCodec.readRecord(
                    cached(parsed, ByteBuffer.wrap(json), key -> RecordCodec.fromJson(json)), bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    @Override
    public GenericRecord copy(Kryo kryo, GenericRecord original) {
        return RecordCodec.copy(original);
    }

    private static <K, V> V cached(Map<K, V> cache, K key, Function<K, V> make) {
        if (cache.size() > CACHED_SCHEMAS) {
            cache.clear();
        }
        return cache.computeIfAbsent(key, make);
    }
}
