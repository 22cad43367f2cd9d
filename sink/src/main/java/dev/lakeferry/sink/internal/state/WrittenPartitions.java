package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.io.Serializable;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The partitions that a job has written, by hash. A restore takes up owed compactions in these alone, and so keeps
 * out of the way of jobs that write other partitions.
 *
 * @param all the job began from state that does not tell
 */
@Internal
public record WrittenPartitions(boolean all, Set<Integer> hashes) implements Serializable {
    public static final WrittenPartitions NONE = new WrittenPartitions(false, Set.of());

    public boolean contains(int hash) {
        return all || hashes.contains(hash);
    }

    /** The stored form. */
    @Internal
    public static final class Serializer implements SimpleVersionedSerializer<WrittenPartitions> {
        private static final int VERSION = 1;

        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(WrittenPartitions partitions) throws IOException {
            var out = new StateWriter();
            out.writeBoolean(partitions.all());
            out.writeList(new TreeSet<>(partitions.hashes()), out::writeInt);
            return out.getCopyOfBuffer();
        }

        @Override
        public WrittenPartitions deserialize(int version, byte[] bytes) throws IOException {
            StateReader.checkVersion("Paimon sink partition list", version, VERSION);
            var in = new StateReader(bytes);
            return new WrittenPartitions(in.readBoolean(), Set.copyOf(in.readList(in::readInt)));
        }
    }
}
