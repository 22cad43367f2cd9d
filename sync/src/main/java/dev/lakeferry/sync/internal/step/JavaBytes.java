package dev.lakeferry.sync.internal.step;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.InstantiationUtil;

/** Reads what another part of the same job has serialized. */
@Internal
public final class JavaBytes {
    private JavaBytes() {}

    @SuppressWarnings("TypeParameterUnusedInFormals") // As Flink's own.
    public static <T> T read(byte[] bytes) throws IOException {
        try {
            return InstantiationUtil.deserializeObject(bytes, JavaBytes.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
    }
}
