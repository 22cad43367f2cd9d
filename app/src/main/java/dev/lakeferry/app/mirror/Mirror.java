package dev.lakeferry.app.mirror;

import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/**
 * A run whose target exists and was found fit.
 *
 * @param run names this run in the target's commits
 * @param startId the id of the position that the run found; empty if there was none
 * @param key the Iceberg field ids of the target's key
 * @param backlog the first leg of a take-over
 */
public record Mirror(
        Request request,
        String run,
        String tableUuid,
        String startId,
        Definition definition,
        List<Integer> key,
        BucketMode buckets,
        @Nullable Backlog backlog)
        implements Serializable {

    /** Whether the contents are still to be swapped for a fresh load. */
    public boolean resyncs(Position.Found found) {
        return request.resync() && found.id().equals(startId);
    }

    /** Stops the run if anyone else has changed the target's rows or position. */
    public void checkTarget(Position.Found found) {
        Position position = found.position();
        if (!found.id().equals(startId) && (position == null || !position.run().equals(run))) {
            throw new Refusal(
                    "Cannot go on writing %s: another sync has moved its position, or it was rolled back. No row was repeated. Run one sync for a target."
                            .formatted(request.target()));
        }
        long takenOver = backlog == null ? 0 : backlog.lastStockCommit();
        if (found.foreign() != null && found.foreign().id() > takenOver && !resyncs(found)) {
            throw new Refusal(
                    "Cannot go on writing %s: another writer changed its rows in Paimon snapshot %s, so it no longer equals the source. Run with --resync to replace its contents."
                            .formatted(request.target(), found.foreign().id()));
        }
    }

    /** Stops the run if the source no longer leads on from the position, or its key has changed. */
    public void checkSource(Table source, Position.Found found) {
        Position position = resyncs(found) ? null : found.position();
        String uuid = position == null ? tableUuid : position.tableUuid();
        if (!uuid.equals(TableLoader.uuid(source))) {
            throw new Refusal(
                    "Cannot go on from %s: the table was dropped and made again (its uuid was %s and is %s). Run with --resync to load it anew."
                            .formatted(request.source(), uuid, TableLoader.uuid(source)));
        }
        if (position != null && position.snapshotId() != null && source.snapshot(position.snapshotId()) == null) {
            throw new Refusal(
                    "Cannot go on from snapshot %s of %s: %s."
                            .formatted(
                                    position.snapshotId(),
                                    request.source(),
                                    request.source().fixed()
                                            ? "it has expired, or this file is older than the target. Give a later file, or run with --resync"
                                            : "it has expired. Run with --resync to load the table anew; --keep-tag keeps this from happening"));
        }
        Schema schema = source.schema();
        if (definition.keyMoved(key, schema)) {
            throw new Refusal(
                    "Cannot go on writing %s: the source's identifier fields are now %s, and Paimon cannot change a key. Nothing was written. Sync into a new target or, if the target's key is still unique, name it with --key."
                            .formatted(request.target(), schema.identifierFieldNames()));
        }
    }
}
