package dev.lakeferry.source.internal.enumerator;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.source.model.SplitPage;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The stored form of an enumerator's state. The cursor and the splits carry versions of their own. */
@Internal
public final class EnumeratorStateSerializer<S, C> implements SimpleVersionedSerializer<EnumeratorState<S, C>> {
    // The stock source has written versions 1 and 2 of another layout, which its first bytes tell from ours.
    private static final int MAGIC = 0x4c464553;
    private static final int VERSION = 1;

    private final SimpleVersionedSerializer<S> splits;
    private final SimpleVersionedSerializer<C> cursors;

    public EnumeratorStateSerializer(SimpleVersionedSerializer<S> splits, SimpleVersionedSerializer<C> cursors) {
        this.splits = splits;
        this.cursors = cursors;
    }

    /** Whether the bytes are the state of one of our enumerators, of any version. */
    public static boolean isOurs(byte[] bytes) {
        return bytes.length >= Integer.BYTES && ByteBuffer.wrap(bytes).getInt() == MAGIC;
    }

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(EnumeratorState<S, C> state) throws IOException {
        var out = new StateWriter();
        out.writeInt(MAGIC);
        out.writeInt(cursors.getVersion());
        out.writeBlob(cursors.serialize(state.cursor()));
        out.writeInt(splits.getVersion());
        out.writeList(state.open(), split -> out.writeBlob(splits.serialize(split)));
        out.writeList(state.held(), split -> out.writeBlob(splits.serialize(split)));
        out.writeText(state.gate().name());
        out.writeBoolean(state.anyAssigned());
        return out.getCopyOfBuffer();
    }

    @Override
    public EnumeratorState<S, C> deserialize(int version, byte[] bytes) throws IOException {
        if (!isOurs(bytes)) {
            throw new IOException(
                    "Cannot restore this source: another connector wrote its state. Convert the savepoint first, with 'lakeferry savepoint convert'.");
        }
        StateReader.checkVersion("Iceberg enumerator state", version, VERSION);
        var in = new StateReader(bytes);
        in.skipBytesToRead(Integer.BYTES);
        C cursor = cursors.deserialize(in.readInt(), in.readBlob());
        int splitVersion = in.readInt();
        StateReader.Element<S> split = () -> splits.deserialize(splitVersion, in.readBlob());
        return new EnumeratorState<>(
                cursor,
                in.readList(split),
                in.readList(split),
                SplitPage.Gate.valueOf(in.readText()),
                in.readBoolean());
    }
}
