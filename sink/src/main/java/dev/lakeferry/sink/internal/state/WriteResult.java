package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * One bucket's new files on their way from a writer, with what the writer knew of the table. Only its message reaches state.
 *
 * @param basis a digest of the bucket's files when the message's compaction was made, by which the committer tells
 *     whether another job has changed them since; null if there is nothing to check
 * @param snapshot the latest that the writer had taken into account, or {@code Long.MAX_VALUE} if it builds on none
 */
@Internal
public record WriteResult(CommitMessage message, @Nullable String basis, long snapshot) {

    /** Files of which nothing more is known, or needs to be. */
    public WriteResult(CommitMessage message) {
        this(message, null, Long.MAX_VALUE);
    }

    public static List<CommitMessage> messages(List<WriteResult> results) {
        return results.stream().map(WriteResult::message).toList();
    }

    /** Serializes it between two tasks. */
    @Internal
    public static final class Serializer implements SimpleVersionedSerializer<WriteResult> {
        private final CommitMessages messages = new CommitMessages();

        @Override
        public int getVersion() {
            return messages.getVersion();
        }

        @Override
        public byte[] serialize(WriteResult written) throws IOException {
            var out = new StateWriter();
            out.writeBlob(messages.serialize(written.message()));
            out.writeNullable(written.basis(), out::writeText);
            out.writeLong(written.snapshot());
            return out.getCopyOfBuffer();
        }

        @Override
        public WriteResult deserialize(int version, byte[] bytes) throws IOException {
            var in = new StateReader(bytes);
            return new WriteResult(
                    messages.deserialize(version, in.readBlob()), in.readNullable(in::readText), in.readLong());
        }
    }
}
