package dev.lakeferry.source.engine;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The contents of one split in batches, which a {@link RequestingReader} passes from its fetcher thread to its emitter.
 * Closing it leaves valid the batches that it gave.
 */
@Internal
public interface SplitBatches<E> extends Closeable {

    /** The next batch, or null at the end. */
    @Nullable
    Batch<E> next() throws IOException;

    @Override
    default void close() throws IOException {}

    /** Elements for the emitter, which is done with one before it asks for the next. */
    interface Batch<E> {
        @Nullable
        E next();

        /** Before the first element, a batch of rows may give them all at once instead. */
        default @Nullable ColumnarRows columns() {
            return null;
        }

        default void recycle() {}
    }

    /** The rows of a split, each batch as its own cursor, seen through {@code element}. */
    static <E> SplitBatches<E> of(SplitRows rows, Function<TaskBatch, E> element) {
        return new SplitBatches<>() {
            @Override
            public @Nullable Batch<E> next() throws IOException {
                TaskBatch batch = rows.next();
                return batch == null
                        ? null
                        : new Batch<>() {
                            @Override
                            public @Nullable E next() {
                                return batch.advance() ? element.apply(batch) : null;
                            }

                            @Override
                            public @Nullable ColumnarRows columns() {
                                return batch.columns();
                            }

                            @Override
                            public void recycle() {
                                batch.recycle();
                            }
                        };
            }

            @Override
            public void close() throws IOException {
                rows.close();
            }
        };
    }
}
