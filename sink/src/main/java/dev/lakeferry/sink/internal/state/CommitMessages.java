package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageSerializer;

/**
 * The stored form of one bucket's new files. It is Paimon's, under Paimon's version number, which Paimon itself does
 * not check: it would read a future version as garbage.
 */
@Internal
public final class CommitMessages implements SimpleVersionedSerializer<CommitMessage> {
    private final CommitMessageSerializer paimon = new CommitMessageSerializer();

    /** Writes a list, with its version, inside other state. */
    public static void write(StateWriter out, List<CommitMessage> messages) throws IOException {
        var serializer = new CommitMessages();
        out.writeInt(serializer.getVersion());
        out.writeList(messages, message -> out.writeBlob(serializer.serialize(message)));
    }

    /** Reads what {@link #write} wrote. */
    public static List<CommitMessage> read(StateReader in) throws IOException {
        var serializer = new CommitMessages();
        int version = in.readInt();
        return in.readList(() -> serializer.deserialize(version, in.readBlob()));
    }

    @Override
    public int getVersion() {
        return paimon.getVersion();
    }

    @Override
    public byte[] serialize(CommitMessage message) throws IOException {
        return paimon.serialize(message);
    }

    @Override
    public CommitMessage deserialize(int version, byte[] bytes) throws IOException {
        StateReader.checkVersion("Paimon commit message", version, getVersion());
        MessageBounds.check(version, new StateReader(bytes));
        return paimon.deserialize(version, bytes);
    }
}
