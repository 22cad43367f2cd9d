package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.internal.StateReader;
import dev.lakeferry.common.internal.StateWriter;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The stored form of a cursor. */
@Internal
public final class CursorSerializer implements SimpleVersionedSerializer<Cursor> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(Cursor cursor) throws IOException {
        var out = new StateWriter();
        out.writeText(cursor.tableUuid());
        out.writeText(cursor.stage().name());
        out.writeNullable(cursor.snapshotId(), out::writeLong);
        out.writeNullable(cursor.epoch(), epoch -> {
            out.writeText(epoch.kind().name());
            out.writeNullable(epoch.from(), out::writeLong);
            out.writeNullable(epoch.to(), out::writeLong);
            out.writeText(epoch.wave().name());
            out.writeLong(epoch.place().time());
            out.writeInt(epoch.place().manifest());
            out.writeLong(epoch.place().entry());
        });
        out.writeNullable(cursor.endId(), out::writeLong);
        out.writeLong(cursor.rowsPlanned());
        return out.getCopyOfBuffer();
    }

    @Override
    public Cursor deserialize(int version, byte[] bytes) throws IOException {
        StateReader.checkVersion("Iceberg scan cursor", version, VERSION);
        var in = new StateReader(bytes);
        return new Cursor(
                in.readText(),
                Cursor.Stage.valueOf(in.readText()),
                in.readNullable(in::readLong),
                in.readNullable(() -> new Epoch(
                        Epoch.Kind.valueOf(in.readText()),
                        in.readNullable(in::readLong),
                        in.readNullable(in::readLong),
                        Epoch.Wave.valueOf(in.readText()),
                        new Place(in.readLong(), in.readInt(), in.readLong()))),
                in.readNullable(in::readLong),
                in.readLong());
    }
}
