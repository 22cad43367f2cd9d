package dev.lakeferry.sync.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.source.model.TableLoader;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.paimon.Snapshot;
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
 * @param nameMapping a digest of the source's name mapping, which decides what imported files read as; null in format 1
 * @param duplicates how many rows of the source the target lacks because another row has their key
 * @param unmappedFiles whether some rows are from files with no field ids and no name mapping, which any change to the
 *     columns may make read differently
 */
@Internal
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
        SyncDefinition definition,
        @Nullable String nameMapping,
        long duplicates,
        boolean unmappedFiles)
        implements Serializable {
    private static final int VERSION = 2;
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
    private static final String NAME_MAPPING = "lakeferry.name-mapping";
    private static final String DUPLICATES = "lakeferry.duplicate-keys";
    private static final String UNMAPPED_FILES = "lakeferry.unmapped-files";

    public static Position next(SyncContext sync, Table source, @Nullable Long snapshotId, long schemaId) {
        return new Position(
                UUID.randomUUID().toString(),
                sync.run(),
                TableLoader.uuid(source),
                Secrets.withoutUserInfo(source.location()),
                sync.request().source().toString(),
                ((HasTableOperations) source).operations().current().lastColumnId(),
                sync.definition().filterColumns(source.schema()),
                snapshotId,
                schemaId,
                sync.definition(),
                nameMappingOf(source),
                0,
                false);
    }

    /** Whether the source no longer has the snapshot, so that what changed since is unknown. */
    public boolean expiredIn(Table source) {
        return snapshotId != null && source.snapshot(snapshotId) == null;
    }

    public Position with(long newDuplicates, boolean newUnmappedFiles) {
        return new Position(
                id,
                run,
                tableUuid,
                location,
                name,
                lastColumnId,
                filterColumns,
                snapshotId,
                schemaId,
                definition,
                nameMapping,
                newDuplicates,
                newUnmappedFiles);
    }

    /** Whether a sync wrote a position into this snapshot. Paimon copies properties into some snapshots of other jobs. */
    static boolean isIn(Snapshot snapshot) {
        return Commits.ownProperties(snapshot).containsKey(FORMAT);
    }

    static String nameMappingOf(Table source) {
        String json = source.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        return json == null
                ? ""
                : UUID.nameUUIDFromBytes(NameMappingParser.toJson(NameMappingParser.fromJson(json))
                                .getBytes(UTF_8))
                        .toString();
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
        if (nameMapping != null) {
            properties.put(NAME_MAPPING, nameMapping);
        }
        properties.put(DUPLICATES, Long.toString(duplicates));
        properties.put(UNMAPPED_FILES, Boolean.toString(unmappedFiles));
        return properties;
    }

    static Position of(Snapshot snapshot) {
        return of(snapshot.properties(), snapshot.commitUser());
    }

    static Position of(Map<String, String> properties, String run) {
        UnaryOperator<String> get = key -> requireNonNull(properties.get(key), key);
        if (!Set.of("1", "2").contains(get.apply(FORMAT))) {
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
                SyncDefinition.fromJson(get.apply(DEFINITION)),
                properties.get(NAME_MAPPING),
                Long.parseLong(properties.getOrDefault(DUPLICATES, "0")),
                Boolean.parseBoolean(properties.get(UNMAPPED_FILES)));
    }
}
