package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.internal.state.WrittenPartitions;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;

/** What flows to a writer: rows, and from the {@link WriterContextOperator} what Sink V2 does not tell a writer.  */
@Internal
public sealed interface WriterInput {

    /**
     * A row in Paimon's binary form.
     *
     * @param slot its bucket, or its key's hash while a dynamic bucket is yet to be assigned
     * @param data valid only until the call that passes it returns. By then each operator has written or serialized it
     */
    record Row(int partitionHash, int slot, BinaryRow data) implements WriterInput {}

    /** Comes first, once the table may be read. */
    record Begin(List<String> spillFolders, WrittenPartitions restored) implements WriterInput {}

    /** Comes just before the writer is asked for this checkpoint's files. */
    record Checkpoint(long id) implements WriterInput {}
}
