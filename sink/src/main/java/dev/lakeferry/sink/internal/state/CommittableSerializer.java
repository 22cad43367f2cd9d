package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Serializes, for state, a {@link Committable}. Flink keeps it in the committer's state until it is committed. */
@Internal
public final class CommittableSerializer implements SimpleVersionedSerializer<Committable> {
    /** Version 2 adds the chores. */
    private static final int VERSION = 2;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(Committable committable) throws IOException {
        var out = new StateWriter();
        out.writeText(committable.origin().tableId());
        out.writeText(committable.origin().job());
        out.writeText(committable.origin().commitUser());
        out.writeLong(committable.checkpointId());
        out.writeBoolean(committable.last());
        out.writeLong(committable.previous());
        out.writeLong(committable.baseSnapshot());
        out.writeNullable(committable.watermark(), out::writeLong);
        CommitMessages.write(out, committable.messages());
        out.writeList(committable.chores(), chore -> chore.write(out));
        return out.getCopyOfBuffer();
    }

    @Override
    public Committable deserialize(int version, byte[] bytes) throws IOException {
        StateReader.checkVersion("Paimon sink committable", version, VERSION);
        var in = new StateReader(bytes);
        return new Committable(
                new Committable.Origin(in.readText(), in.readText(), in.readText()),
                in.readLong(),
                in.readBoolean(),
                in.readLong(),
                in.readLong(),
                in.readNullable(in::readLong),
                CommitMessages.read(in).stream().map(WriteResult::new).toList(),
                version == 1 ? List.of() : in.readList(() -> Chore.read(in)));
    }
}
