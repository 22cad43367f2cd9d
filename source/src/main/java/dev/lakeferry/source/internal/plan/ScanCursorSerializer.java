package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The stored form of a cursor. */
@Internal
public final class ScanCursorSerializer implements SimpleVersionedSerializer<ScanCursor> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(ScanCursor cursor) throws IOException {
        var out = new StateWriter();
        out.writeText(cursor.tableUuid());
        out.writeText(cursor.stage().name());
        out.writeNullable(cursor.snapshotId(), out::writeLong);
        out.writeNullable(cursor.step(), step -> {
            out.writeText(step.kind().name());
            out.writeNullable(step.from(), out::writeLong);
            out.writeNullable(step.to(), out::writeLong);
            out.writeText(step.wave().name());
            out.writeLong(step.position().time());
            out.writeInt(step.position().manifest());
            out.writeLong(step.position().entry());
        });
        out.writeNullable(cursor.endId(), out::writeLong);
        out.writeLong(cursor.rowsPlanned());
        return out.getCopyOfBuffer();
    }

    @Override
    public ScanCursor deserialize(int version, byte[] bytes) throws IOException {
        StateReader.checkVersion("Iceberg scan cursor", version, VERSION);
        var in = new StateReader(bytes);
        return new ScanCursor(
                in.readText(),
                ScanCursor.Stage.valueOf(in.readText()),
                in.readNullable(in::readLong),
                in.readNullable(() -> new Step(
                        Step.Kind.valueOf(in.readText()),
                        in.readNullable(in::readLong),
                        in.readNullable(in::readLong),
                        Step.Wave.valueOf(in.readText()),
                        new ManifestPosition(in.readLong(), in.readInt(), in.readLong()))),
                in.readNullable(in::readLong),
                in.readLong());
    }
}
