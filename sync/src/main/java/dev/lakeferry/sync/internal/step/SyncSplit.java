package dev.lakeferry.sync.internal.step;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitSerializer;
import dev.lakeferry.sync.internal.lineage.GroupTask;
import dev.lakeferry.sync.internal.lineage.TargetFile;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.SerializedValue;
import org.jspecify.annotations.Nullable;

/**
 * A piece of a step, for one reader.
 *
 * @param step the serialized step, which a reader unpacks only once; null if the step is given up
 * @param files null if there are none to read
 */
@Internal
public record SyncSplit(
        String splitId,
        Work work,
        @Nullable SerializedValue<SyncStep> step,
        @Nullable IcebergSplit files) implements SourceSplit {

    /**
     * What the reader is to do.
     *
     * @param large whether other tables' splits go first
     * @param groups what to make of the files, unless their rows are routed
     * @param end in a part's last split
     */
    public record Work(
            SyncStep.Settings settings,
            boolean large,
            List<GroupTask> groups,
            List<TargetFile> dropped,
            Signal.@Nullable EndOfPart end)
            implements Serializable {}

    public SyncSplit(Work work, @Nullable SerializedValue<SyncStep> step, @Nullable IcebergSplit files) {
        this(UUID.randomUUID().toString(), work, step, files);
    }

    /** Flink logs each split, and the step holds credentials. */
    @Override
    public String toString() {
        return "%s of %s".formatted(splitId, work.settings().table());
    }

    /** For the way from the enumerator to a reader. These splits are never stored. */
    public static final class Serializer implements SimpleVersionedSerializer<SyncSplit> {
        private final SplitSerializer splits = new SplitSerializer();

        @Override
        public int getVersion() {
            return splits.getVersion();
        }

        @Override
        public byte[] serialize(SyncSplit split) throws IOException {
            var out = new StateWriter();
            out.writeBlob(InstantiationUtil.serializeObject(split.work()));
            out.writeBlob(split.step() == null ? new byte[0] : split.step().getByteArray());
            out.writeBlob(split.files() == null ? new byte[0] : splits.serialize(split.files()));
            out.writeText(split.splitId());
            return out.getCopyOfBuffer();
        }

        @Override
        public SyncSplit deserialize(int version, byte[] bytes) throws IOException {
            var in = new StateReader(bytes);
            Work work = JavaBytes.read(in.readBlob());
            byte[] step = in.readBlob();
            byte[] files = in.readBlob();
            return new SyncSplit(
                    in.readText(),
                    work,
                    step.length == 0 ? null : SerializedValue.fromBytes(step),
                    files.length == 0 ? null : splits.deserialize(version, files));
        }
    }
}
