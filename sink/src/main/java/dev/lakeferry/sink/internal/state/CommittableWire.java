package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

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
        for (int i = 0; i < committable.messages().size(); i++) {
            out.writeNullable(committable.bases().get(i), out::writeText);
        }
        return out.getCopyOfBuffer();
    }

    @Override
    public Committable deserialize(int version, byte[] bytes) throws IOException {
        var in = new StateReader(bytes);
        Committable committable = stored.deserialize(version, in.readBlob());
        Map<Integer, String> bases = new HashMap<>();
        for (int i = 0; i < committable.messages().size(); i++) {
            String basis = in.readNullable(in::readText);
            if (basis != null) {
                bases.put(i, basis);
            }
        }
        return committable.withBases(bases);
    }
}
