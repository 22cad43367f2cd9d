package dev.lakeferry.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** Reads what {@link StateWriter} wrote. A length is checked against the bytes left before it is used. */
@Internal
public final class StateReader extends DataInputDeserializer {
    private static final long serialVersionUID = 1L;

    /** Reads one value. */
    @FunctionalInterface
    public interface Element<T> {
        T read() throws IOException;
    }

    public StateReader(byte[] bytes) {
        super(bytes);
    }

    /** Refuses a version of {@code what} outside 1 to {@code newest}. */
    public static void checkVersion(String what, int version, int newest) throws IOException {
        if (version < 1 || version > newest) {
            throw new IOException(
                    "Cannot restore %s version %s: this release reads 1 to %s. Use the release that wrote it, or a later one."
                            .formatted(what, version, newest));
        }
    }

    public byte[] readBlob() throws IOException {
        byte[] bytes = new byte[readLength()];
        readFully(bytes);
        return bytes;
    }

    public String readText() throws IOException {
        return new String(readBlob(), UTF_8);
    }

    public <T> List<T> readList(Element<T> element) throws IOException {
        int size = readLength();
        List<T> values = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            values.add(element.read());
        }
        return values;
    }

    public <T> @Nullable T readNullable(Element<T> element) throws IOException {
        return readBoolean() ? element.read() : null;
    }

    private int readLength() throws IOException {
        int length = readInt();
        if (length < 0 || length > available()) {
            throw new IOException(
                    "Cannot restore damaged state: it gives a length of %s where %s bytes are left. Use another checkpoint or savepoint."
                            .formatted(length, available()));
        }
        return length;
    }
}
