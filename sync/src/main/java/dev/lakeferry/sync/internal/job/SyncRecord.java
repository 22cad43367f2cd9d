package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.internal.state.CommitMessages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/**
 * What travels between the job's operators. Each sender begins a step, sends rows or files, and ends it, on every
 * channel. One object is reused for all rows, so a receiver must be done with it when it returns.
 */
final class SyncRecord {
    enum Kind {
        /** {@link #bytes} is a {@link SyncStep}. */
        BEGIN,
        ROW,
        /** {@link #bytes} is a Paimon commit message: files that are written and not yet committed. */
        FILES,
        /** {@link #bytes} is a long: how many rows of a load had the key of another. */
        DUPLICATES,
        END
    }

    private static final byte[] NOTHING = {};

    final Kind kind;
    final byte[] bytes;
    BinaryRow row = BinaryRow.EMPTY_ROW;
    int bucket;
    /** The receiver, where the edge is a shuffle. It does not cross the network. */
    int channel;

    SyncRecord(Kind kind, byte[] bytes) {
        this.kind = kind;
        this.bytes = bytes;
    }

    SyncRecord(Kind kind) {
        this(kind, NOTHING);
    }

    static SyncRecord of(CommitMessage files) throws IOException {
        return new SyncRecord(Kind.FILES, new CommitMessages().serialize(files));
    }

    static SyncRecord ofDuplicates(long count) {
        return new SyncRecord(
                Kind.DUPLICATES, ByteBuffer.allocate(Long.BYTES).putLong(count).array());
    }

    long duplicates() {
        return ByteBuffer.wrap(bytes).getLong();
    }

    CommitMessageImpl files() throws IOException {
        var serializer = new CommitMessages();
        return (CommitMessageImpl) serializer.deserialize(serializer.getVersion(), bytes);
    }

    /** Sends this to each of the receivers. */
    void broadcast(int receivers, Consumer<SyncRecord> out) {
        for (channel = 0; channel < receivers; channel++) {
            out.accept(this);
        }
    }
}
