package dev.lakeferry.source.engine;

import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.SupplierWithException;

/** What the splits of a {@link RequestingReader} are opened in. It lasts as long as the reader. */
@Internal
public interface ReadScope extends Closeable {
    /** Runs a read whose failure may quote a table's settings. */
    <T> T hidingSecrets(SupplierWithException<T, IOException> read) throws IOException;

    /** Makes a long read on the fetcher's thread end soon. Any thread may call it. */
    void cancel();

    boolean cancelled();

    @Override
    void close();
}
