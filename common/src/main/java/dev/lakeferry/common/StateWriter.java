package dev.lakeferry.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Collection;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Writes the fields of stored state; {@link StateReader} reads them. Text has no 64 KB limit here. */
@Internal
public final class StateWriter extends DataOutputSerializer {

    /** Writes one value. */
    @FunctionalInterface
    public interface Element<T> {
        void write(T value) throws IOException;
    }

    public StateWriter() {
        super(256);
    }

    public void writeBlob(byte[] bytes) throws IOException {
        writeInt(bytes.length);
        write(bytes);
    }

    public void writeText(String text) throws IOException {
        writeBlob(text.getBytes(UTF_8));
    }

    public <T> void writeList(Collection<T> values, Element<T> element) throws IOException {
        writeInt(values.size());
        for (T value : values) {
            element.write(value);
        }
    }

    public <T> void writeNullable(@Nullable T value, Element<T> element) throws IOException {
        writeBoolean(value != null);
        if (value != null) {
            element.write(value);
        }
    }
}
