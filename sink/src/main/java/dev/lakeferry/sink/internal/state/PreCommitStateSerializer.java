package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.sink.engine.StockSinkHandover;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.paimon.manifest.ManifestCommittable;

/** Serializes {@link PreCommitState} for checkpoints and savepoints. */
@Internal
public final class PreCommitStateSerializer implements SimpleVersionedSerializer<PreCommitState> {
    private static final int VERSION = 1;

    private final CommittableSerializer committables = new CommittableSerializer();

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(PreCommitState state) throws IOException {
        var out = new StateWriter();
        out.writeText(state.job());
        out.writeLong(state.previous());
        out.writeNullable(state.closing(), closing -> {
            out.writeInt(committables.getVersion());
            out.writeBlob(committables.serialize(closing));
        });
        out.writeNullable(state.handover(), handover -> {
            out.writeText(handover.commitUser());
            out.writeLong(handover.checkpointId());
            out.writeList(handover.pending(), pending -> {
                out.writeLong(pending.identifier());
                out.writeNullable(pending.watermark(), out::writeLong);
                CommitMessages.write(out, pending.fileCommittables());
            });
        });
        return out.getCopyOfBuffer();
    }

    @Override
    public PreCommitState deserialize(int version, byte[] bytes) throws IOException {
        StateReader.checkVersion("Paimon sink pre-commit state", version, VERSION);
        var in = new StateReader(bytes);
        return new PreCommitState(
                in.readText(),
                in.readLong(),
                in.readNullable(() -> committables.deserialize(in.readInt(), in.readBlob())),
                in.readNullable(
                        () -> new StockSinkHandover(in.readText(), in.readLong(), in.readList(() -> pending(in)))));
    }

    private static ManifestCommittable pending(StateReader in) throws IOException {
        return new ManifestCommittable(in.readLong(), in.readNullable(in::readLong), CommitMessages.read(in));
    }
}
