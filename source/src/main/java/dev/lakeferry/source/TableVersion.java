package dev.lakeferry.source;

import static dev.lakeferry.source.Arguments.given;

import dev.lakeferry.source.internal.spec.SnapshotRange;
import java.time.Instant;
import org.apache.flink.annotation.PublicEvolving;

/** Names a snapshot, for a read to start or end at. */
@PublicEvolving
public final class TableVersion {
    private final SnapshotRange.Point point;

    private TableVersion(SnapshotRange.Point point) {
        this.point = point;
    }

    /** The newest snapshot when the job starts. */
    public static TableVersion latest() {
        return new TableVersion(new SnapshotRange.Latest());
    }

    /** The oldest ancestor of the newest snapshot that has not expired. */
    public static TableVersion earliest() {
        return new TableVersion(new SnapshotRange.Earliest());
    }

    public static TableVersion snapshot(long id) {
        return new TableVersion(new SnapshotRange.Id(id));
    }

    public static TableVersion tag(String name) {
        return new TableVersion(new SnapshotRange.Tag(
                given(name, "the name of TableVersion.tag").strip()));
    }

    /** A commit time: a read starts with the snapshots from then on, or ends with the one that was current then. */
    public static TableVersion time(Instant time) {
        return new TableVersion(new SnapshotRange.Time(
                given(time, "the time of TableVersion.time").toEpochMilli()));
    }

    SnapshotRange.Point point() {
        return point;
    }

    @Override
    public String toString() {
        return point.toString();
    }
}
