package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.internal.state.WrittenPartitions;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** What flows to a writer: rows, and from the {@link Feeder} what Sink V2 does not tell a writer. Immutable. */
@Internal
public sealed interface WriterInput {

    /**
     * A row in Paimon's binary form.
     *
     * @param slot its bucket, or its key's hash while a dynamic bucket is yet to be assigned
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed once made.
    record Row(int partitionHash, int slot, byte[] bytes) implements WriterInput {}

    /** Comes first, once the table may be read. */
    record Begin(List<String> spillFolders, WrittenPartitions restored) implements WriterInput {}

    /** Comes just before the writer is asked for this checkpoint's files. */
    record Checkpoint(long id) implements WriterInput {}
}
