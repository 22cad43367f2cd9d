package dev.lakeferry.app.mirror;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.common.internal.Secrets;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.FileNotFoundException;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * Which Iceberg snapshot a Paimon snapshot equals. It is written into that snapshot's properties, in the same commit as
 * its rows, and is all that a later run needs.
 *
 * @param id new for each commit, so that two runs that reach the same snapshot can be told apart
 * @param run the run that made the commit
 * @param location the source's own location, by which a table that was made again is known
 * @param name the source as the user named it, which serves likewise where each table gets a new location
 * @param lastColumnId no file of that snapshot has a column with a higher id
 * @param filterColumns the types and defaults that the filter was judged under
 * @param snapshotId null if the source was empty
 * @param schemaId the Paimon schema that the rows are complete for
 */
public record Position(
        String id,
        String run,
        String tableUuid,
        String location,
        String name,
        int lastColumnId,
        String filterColumns,
        @Nullable Long snapshotId,
        long schemaId,
        Definition definition)
        implements Serializable {
    private static final int VERSION = 1;
    private static final String FORMAT = "lakeferry.format";
    private static final String ID = "lakeferry.commit-id";
    private static final String TABLE_UUID = "lakeferry.table-uuid";
    private static final String LOCATION = "lakeferry.table-location";
    private static final String NAME = "lakeferry.table-name";
    private static final String LAST_COLUMN_ID = "lakeferry.last-column-id";
    private static final String FILTER_COLUMNS = "lakeferry.filter-columns";
    private static final String SNAPSHOT_ID = "lakeferry.snapshot-id";
    private static final String SCHEMA_ID = "lakeferry.schema-id";
    private static final String DEFINITION = "lakeferry.definition";

    /**
     * What a table's history says.
     *
     * @param latest null if the table has no snapshot
     * @param foreign the newest commit after the position by which another writer changed rows
     */
    public record Found(
            @Nullable Position position,
            @Nullable Snapshot latest,
            @Nullable Snapshot foreign) {

        /** The position's id; empty if there is none. */
        public String id() {
            return position == null ? "" : position.id();
        }

        public long latestId() {
            return latest == null ? 0 : latest.id();
        }
    }

    public static Position next(Mirror mirror, Table source, @Nullable Long snapshotId, long schemaId) {
        return new Position(
                UUID.randomUUID().toString(),
                mirror.run(),
                TableLoader.uuid(source),
                Secrets.withoutUserInfo(source.location()),
                mirror.request().source().toString(),
                ((HasTableOperations) source).operations().current().lastColumnId(),
                mirror.definition().filterColumns(source.schema()),
                snapshotId,
                schemaId,
                mirror.definition());
    }

    /** Walks back from the latest snapshot, past compactions, to the first that has a position. */
    public static Found find(FileStoreTable table) {
        SnapshotManager snapshots = table.snapshotManager();
        Snapshot latest = snapshots.latestSnapshot();
        Snapshot foreign = null;
        for (Snapshot snapshot = latest; snapshot != null; snapshot = before(snapshots, snapshot)) {
            Map<String, String> properties = snapshot.properties();
            if (properties != null && properties.containsKey(FORMAT)) {
                return new Found(parse(properties, snapshot.commitUser()), latest, foreign);
            }
            if (foreign == null && changesRows(snapshot)) {
                foreign = snapshot;
            }
        }
        return new Found(null, latest, foreign);
    }

    public Map<String, String> toProperties() {
        Map<String, String> properties = new TreeMap<>(Map.of(
                FORMAT,
                Integer.toString(VERSION),
                ID,
                id,
                TABLE_UUID,
                tableUuid,
                LOCATION,
                location,
                NAME,
                name,
                LAST_COLUMN_ID,
                Integer.toString(lastColumnId),
                FILTER_COLUMNS,
                filterColumns,
                SCHEMA_ID,
                Long.toString(schemaId),
                DEFINITION,
                definition.toJson()));
        if (snapshotId != null) {
            properties.put(SNAPSHOT_ID, snapshotId.toString());
        }
        return properties;
    }

    private static Position parse(Map<String, String> properties, String run) {
        UnaryOperator<String> get = key -> requireNonNull(properties.get(key), key);
        if (!get.apply(FORMAT).equals(Integer.toString(VERSION))) {
            throw new Refusal(
                    "Cannot read the target's position: it has format %s, and this release reads 1 to %s. Use the release that wrote it, or a later one."
                            .formatted(get.apply(FORMAT), VERSION));
        }
        return new Position(
                get.apply(ID),
                run,
                get.apply(TABLE_UUID),
                get.apply(LOCATION),
                get.apply(NAME),
                Integer.parseInt(get.apply(LAST_COLUMN_ID)),
                get.apply(FILTER_COLUMNS),
                properties.containsKey(SNAPSHOT_ID) ? Long.valueOf(get.apply(SNAPSHOT_ID)) : null,
                Long.parseLong(get.apply(SCHEMA_ID)),
                Definition.fromJson(get.apply(DEFINITION)));
    }

    private static boolean changesRows(Snapshot snapshot) {
        return snapshot.commitKind() == Snapshot.CommitKind.OVERWRITE
                || (snapshot.commitKind() == Snapshot.CommitKind.APPEND && snapshot.deltaRecordCount() != 0);
    }

    private static @Nullable Snapshot before(SnapshotManager snapshots, Snapshot snapshot) {
        try {
            return snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID ? null : snapshots.tryGetSnapshot(snapshot.id() - 1);
        } catch (FileNotFoundException expired) {
            return null;
        }
    }
}
