package dev.lakeferry.sync.internal.job;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitSerializer;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A part of a step, for one reader. */
record SyncSplit(SyncStep step, Work work, IcebergSplit files) implements SourceSplit {

    enum Work {
        READ,
        /** One whole file: copy it if Paimon can take it as it is, and read it otherwise. */
        COPY,
        /** No file: each reader gets one of these once all the others are read. */
        END
    }

    @Override
    public String splitId() {
        return files.splitId();
    }

    @Override
    public String toString() {
        return work + " " + files;
    }

    /** For the way from the enumerator to a reader. These splits are never stored. */
    static final class Serializer implements SimpleVersionedSerializer<SyncSplit> {
        private final SplitSerializer splits = new SplitSerializer();

        @Override
        public int getVersion() {
            return splits.getVersion();
        }

        @Override
        public byte[] serialize(SyncSplit split) throws IOException {
            var out = new StateWriter();
            out.writeBlob(split.step().toBytes());
            out.writeText(split.work().name());
            out.writeBlob(splits.serialize(split.files()));
            return out.getCopyOfBuffer();
        }

        @Override
        public SyncSplit deserialize(int version, byte[] bytes) throws IOException {
            var in = new StateReader(bytes);
            return new SyncSplit(
                    SyncStep.fromBytes(in.readBlob()),
                    Work.valueOf(in.readText()),
                    splits.deserialize(version, in.readBlob()));
        }
    }
}
