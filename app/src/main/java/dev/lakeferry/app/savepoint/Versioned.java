package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.source.engine.SavedSourceState;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/** What a {@link SimpleVersionedSerializer} wrote, out of the wrapping that Flink stores it in. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Versioned(int version, byte[] bytes) implements SavedSourceState.Stored {
    /** The version of the wrapping around an enumerator's state. */
    static final int COORDINATOR_VERSION = 1;

    private static final int COORDINATOR_HEADER = 3 * Integer.BYTES;
    private static final int COMMITTER_VERSION = 2;
    private static final int COMMITTER_MAGIC = 0xb91f252c;

    /** The elements of a versioned list state. */
    static List<Versioned> ofElements(List<byte[]> elements) throws IOException {
        List<Versioned> values = new ArrayList<>();
        for (byte[] element : elements) {
            var outer = new StateReader(element);
            var in = new StateReader(outer.readBlob());
            values.add(new Versioned(in.readInt(), in.readBlob()));
            if (outer.available() > 0 || in.available() > 0) {
                throw new IOException("An element of a connector's state is longer than it says.");
            }
        }
        return values;
    }

    /** An enumerator's state, or null if the coordinator is not a source's. */
    static @Nullable Versioned ofCoordinator(byte[] state) throws IOException {
        var header = ByteBuffer.wrap(state);
        if (state.length < COORDINATOR_HEADER
                || header.getInt(0) != COORDINATOR_VERSION
                || header.getInt(2 * Integer.BYTES) != state.length - COORDINATOR_HEADER) {
            return null;
        }
        var in = new StateReader(state);
        in.readInt();
        return new Versioned(in.readInt(), in.readBlob());
    }

    /** The committables in this state of a Sink V2 committer; none if it is in another format. */
    List<Versioned> committables() throws IOException {
        var in = new StateReader(bytes);
        List<Versioned> committables = new ArrayList<>();
        if (version != COMMITTER_VERSION || bytes.length < Integer.BYTES || in.readInt() != COMMITTER_MAGIC) {
            return committables;
        }
        for (Versioned checkpoint : list(in)) {
            // Its id and, from version 1 on, the number of subtasks.
            int head = Long.BYTES + (checkpoint.version > 0 ? Integer.BYTES : 0);
            for (Versioned subtask : list(checkpoint.after(head))) {
                for (Versioned request : list(subtask.after(Integer.BYTES))) {
                    StateReader committable = request.after(0);
                    committables.add(new Versioned(committable.readInt(), committable.readBlob()));
                }
            }
        }
        return committables;
    }

    <T> T read(SimpleVersionedSerializer<T> serializer) throws IOException {
        return serializer.deserialize(version, bytes);
    }

    private StateReader after(int count) throws IOException {
        var in = new StateReader(bytes);
        in.skipBytesToRead(count);
        return in;
    }

    private static List<Versioned> list(StateReader in) throws IOException {
        int version = in.readInt();
        return in.readList(() -> new Versioned(version, in.readBlob()));
    }
}
