package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.paimon.table.sink.CommitMessage;

/**
 * Serializes a {@link Committable} on its way to the committer: as it is stored, and then each {@link
 * WriteResult#basis}.
 */
@Internal
public final class CommittableWire implements SimpleVersionedSerializer<Committable> {
    private final CommittableSerializer stored = new CommittableSerializer();

    @Override
    public int getVersion() {
        return stored.getVersion();
    }

    @Override
    public byte[] serialize(Committable committable) throws IOException {
        var out = new StateWriter();
        out.writeBlob(stored.serialize(committable));
        for (WriteResult result : committable.results()) {
            out.writeNullable(result.basis(), out::writeText);
        }
        return out.getCopyOfBuffer();
    }

    @Override
    public Committable deserialize(int version, byte[] bytes) throws IOException {
        var in = new StateReader(bytes);
        Committable committable = stored.deserialize(version, in.readBlob());
        List<WriteResult> results = new ArrayList<>();
        for (CommitMessage message : committable.messages()) {
            results.add(new WriteResult(message, in.readNullable(in::readText), committable.baseSnapshot()));
        }
        return committable.withResults(results);
    }
}
