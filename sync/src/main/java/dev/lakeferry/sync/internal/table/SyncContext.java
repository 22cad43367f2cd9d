package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.model.TableLoader;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.StreamSupport;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.types.DataField;
import org.jspecify.annotations.Nullable;

/**
 * What every task knows of a run, once {@link SyncSetup} has found its target fit. Its checks are the reasons for which a sync stops: start-up, the running job
 * and {@code status} all make them.
 *
 * @param run names this run in the target's commits
 * @param startId the id of the position that the run found; empty if there was none
 * @param targetId tells the target from a table that is made later under its name
 * @param key the Iceberg field ids of the target's key
 *
 * @param takeOver the first step of a take-over
 * @param created what the user is told of a target that this run has made
 * @param resyncTag the Paimon tag that keeps what a resync replaces
 */
@Internal
public record SyncContext(
        SyncRequest request,
        String run,
        String tableUuid,
        String startId,
        String targetId,
        SyncDefinition definition,
        List<Integer> key,
        BucketMode buckets,

        @Nullable TakeOverSplits takeOver,
        @Nullable String created,
        @Nullable String resyncTag)
        implements Serializable {

    /** The remedy for a target that others have changed. */
    public static final String RESYNC =
            "Run sync with --resync to load it anew, which discards what others changed; the old snapshot is first kept under a tag.";

    SyncContext withSetup(String id, @Nullable String note, @Nullable String tag) {
        return new SyncContext(request, run, tableUuid, startId, id, definition, key, buckets, takeOver, note, tag);
    }

    /** Stops the run if the target is not the table that it began with, which its files are not in. */
    public void checkSame(OpenTable target) {
        if (!target.id().equals(targetId)) {
            throw stop(
                    "it was dropped and made again, or recreated, while this sync ran. Nothing was committed. Start sync again.");
        }
    }

    /** All tables of a job commit under one name. */
    public SyncContext withRun(String name) {
        return new SyncContext(
                request, name, tableUuid, startId, targetId, definition, key, buckets, takeOver, created, resyncTag);
    }

    public static String newRun() {
        return "lakeferry-sync-" + UUID.randomUUID();
    }

    /** Whether the position no longer counts: after {@code --resync}, or {@code --on-replaced reload} and a new source. */
    public boolean reloads(TargetState target) {
        Position position = target.position();
        return resyncs(target)
                || (request.policy().reloadOnReplaced()
                        && position != null
                        && !position.tableUuid().equals(tableUuid));
    }

    /** Whether the contents are still to be swapped for a fresh load. */
    public boolean resyncs(TargetState target) {
        return request.resync() && target.id().equals(startId);
    }

    /** Stops the run if anyone else has changed the target's position, rows, columns or options. */
    public void checkTarget(TargetState target) {
        Detached.refuse(request.target(), target.schema());
        Position position = target.position();
        if (!target.id().equals(startId) && (position == null || !position.run().equals(run))) {
            throw stop(
                    "another sync has moved its position, or it was rolled back. No row was repeated. Run one sync for a target, and start it again.");
        }
        long takenOver = takeOver == null ? 0 : takeOver.lastStockCommit();
        if (target.foreignColumns() != null && !resyncs(target)) {
            throw stop("another job has %s, so it no longer equals the source. %s"
                    .formatted(target.foreignColumns(), RESYNC));
        }
        if (target.foreign() != null && target.foreign().id() > takenOver && !resyncs(target)) {
            throw stop("another writer changed its rows in Paimon snapshot %s, so it no longer equals the source. %s"
                    .formatted(target.foreign().id(), RESYNC));
        }
        TableSchema schema = target.schema();
        ExactOptions.check(request.target(), schema.toSchema());
        TableSupport.check(request.target().toString(), schema.toSchema());
        for (DataField field : schema.fields()) {
            if (field.defaultValue() != null) {
                throw new Refusal(
                        "Cannot mirror into %s: column '%s' has a default, which Paimon would put in place of each null. Remove it."
                                .formatted(request.target(), field.name()));
            }
        }
        if (RowRouter.mode(schema) != buckets) {
            throw stop("its kind of buckets has changed. Start sync again.");
        }
    }

    /** Stops the run if the source no longer leads on from the position, or the target cannot take its key or columns. */
    public void checkSource(Table source, TargetState target) {
        Position position = reloads(target) ? null : target.position();
        String uuid = position == null ? tableUuid : position.tableUuid();
        if (!uuid.equals(TableLoader.uuid(source))) {
            throw new Refusal(
                    "Cannot go on from %s: the table was dropped and made again (its uuid was %s and is %s). Run sync with --resync to load it anew, or with --on-replaced reload to have that done each time."
                            .formatted(request.source(), uuid, TableLoader.uuid(source)));
        }
        if (position != null && position.expiredIn(source)) {
            checkReload(source, position, target);
        }
        Schema schema = source.schema();
        if (definition.keyMoved(key, schema)) {
            throw stop(
                    "the source's identifier fields are now %s, and Paimon cannot change a key. Nothing was written. Make a new target with --recreate or, if the target's key is still unique, name it with --key."
                            .formatted(schema.identifierFieldNames()));
        }
        var wanted = MirroredColumns.of(source, definition);
        var unused = definition.filter(schema);
        if (!TargetSchema.changes(request.target(), target, wanted).isEmpty()) {
            TargetNames.check(
                    request.target(),
                    schema,
                    wanted,
                    Objects.requireNonNullElse(MirroredColumns.of(target.ownSchema()), wanted),
                    target.schema().partitionKeys(),
                    target.schema().options());
        }
    }

    /** Stops a run that was told to, if the source has this many more rows than keys. */
    public void checkDuplicates(long duplicates, TableSchema target) {
        if (duplicates > 0 && request.policy().failOnDuplicateKey()) {
            throw new Refusal(String.format(
                    Locale.ROOT,
                    "Cannot mirror %s by the key %s: it has duplicate keys, in %,d surplus rows. Nothing was committed. Remove them and run sync again, or use --on-duplicate-key keep, or --recreate --no-key.",
                    request.source(),
                    target.primaryKeys(),
                    duplicates));
        }
    }

    private void checkReload(Table source, Position position, TargetState target) {
        String reason = null;
        if (request.policy().stopOnExpired()) {
            reason =
                    "it has expired. Run with --resync, or without --on-expired stop, to load the table anew; --keep-tag keeps this from happening";
        } else if (request.source().fixed() && !isLater(source, position, target)) {
            reason = "it has expired, or this file is older than the target. Give a later file, or run with --resync";
        }
        if (reason != null) {
            throw new Refusal("Cannot go on from snapshot %s of %s: %s."
                    .formatted(position.snapshotId(), request.source(), reason));
        }
    }

    /** Whether a metadata file surely comes after the position. An older one must not take the target back unasked. */
    private static boolean isLater(Table source, Position position, TargetState target) {
        long committed = requireNonNull(target.recorded()).timeMillis();
        return StreamSupport.stream(source.snapshots().spliterator(), false)
                .anyMatch(snapshot -> Objects.equals(snapshot.parentId(), position.snapshotId())
                        || snapshot.timestampMillis() > committed);
    }

    private Refusal stop(String reason) {
        return new Refusal("Cannot go on writing %s: %s".formatted(request.target(), reason));
    }
}
