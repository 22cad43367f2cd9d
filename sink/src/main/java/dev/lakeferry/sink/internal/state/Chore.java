package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * One piece of work that follows a commit. It waits in the pre-commit operator's state until it is due, and then travels
 * in a {@link Committable}. A restore may do it again.
 *
 * @param subject a partition's path, or a savepoint's id
 * @param millis when the partition was last written, by the clock or by the watermark
 */
@Internal
public record Chore(Kind kind, String subject, long millis) {
    /** State holds these names, so they never change. */
    @Internal
    public enum Kind {
        MARK_DONE,
        REPORT_STATISTICS,
        TAG_SAVEPOINT
    }

    void write(StateWriter out) throws IOException {
        out.writeText(kind.name());
        out.writeText(subject);
        out.writeLong(millis);
    }

    static Chore read(StateReader in) throws IOException {
        String name = in.readText();
        Kind kind = Stream.of(Kind.values())
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(
                        () -> new IOException(
                                "Cannot restore damaged state: it names unknown work after a commit. Use another checkpoint or savepoint."));
        return new Chore(kind, in.readText(), in.readLong());
    }

    /** The stored form of one that is not due yet. */
    static final class Serializer implements SimpleVersionedSerializer<Chore> {
        private static final int VERSION = 1;

        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(Chore chore) throws IOException {
            var out = new StateWriter();
            chore.write(out);
            return out.getCopyOfBuffer();
        }

        @Override
        public Chore deserialize(int version, byte[] bytes) throws IOException {
            StateReader.checkVersion("Paimon sink chore", version, VERSION);
            return read(new StateReader(bytes));
        }
    }
}
