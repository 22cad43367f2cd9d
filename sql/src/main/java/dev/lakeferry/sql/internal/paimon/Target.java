package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/**
 * The Paimon table of one INSERT, checked against its declaration. It is loaded on first use, since Flink may make the
 * sink of a CREATE TABLE AS before the table.
 */
final class Target {
    private final TableLocation location;
    private final ResolvedCatalogTable declared;
    private final Map<String, String> options;
    private final boolean create;
    private final SessionJars jars;

    private @Nullable TableSchema stored;
    private Map<String, String> storedWhenDeclared = Map.of();

    Target(
            TableLocation location,
            ResolvedCatalogTable declared,
            Map<String, String> options,
            boolean create,
            SessionJars jars) {
        this.jars = jars;
        this.location = location;
        this.declared = declared;
        this.options = options;
        this.create = create;
    }

    TableLocation location() {
        return location;
    }

    boolean keyed() {
        return !stored().primaryKeys().isEmpty();
    }

    /** Whether a key may change its partition, with no index to find the old one. */
    boolean movesRowsBlindly() {
        return keyed()
                && !stored().primaryKeys().containsAll(partitionKeys())
                && options().bucket() != -1;
    }

    /** Whether a key may change its partition, and the sink keeps an index of that. */
    boolean indexesKeys() {
        return RowRouter.mode(stored()) == BucketMode.KEY_DYNAMIC;
    }

    List<String> partitionKeys() {
        return stored().partitionKeys();
    }

    /** The table's options as this statement sees them. */
    CoreOptions options() {
        Map<String, String> all = PaimonSchemas.options(stored().options());
        all.putAll(jobOptions());
        all.values().removeIf(String::isEmpty);
        return CoreOptions.fromMap(all);
    }

    /** A new builder, with the declared columns and the statement's options. */
    PaimonSink.Builder<RowData> builder() {
        PaimonSink.Builder<RowData> builder = PaimonSink.forTable(
                location.inCatalog()
                        ? PaimonTable.inCatalog(location.settings(), location.name())
                        : PaimonTable.at(location.name(), location.settings()),
                DeclaredColumns.physical(declared.getResolvedSchema()),
                row -> row);
        jobOptions().forEach(builder::jobOption);
        return builder;
    }

    /** Those that the user gave. A compiled plan also has the table's own as they once were, which must not come back. */
    private Map<String, String> jobOptions() {
        Map<String, String> changed = new HashMap<>();
        Map<String, String> now = stored().options();
        options.forEach((key, value) -> {
            if (!value.equals(now.get(key)) && !value.equals(storedWhenDeclared.get(key))) {
                changed.put(key.strip(), value.strip());
            }
        });
        TableSupport.checkKnown(changed.keySet());
        return changed;
    }

    private TableSchema stored() {
        if (stored == null) {
            TableSchema loaded = jars.call(this::load);
            check(loaded);
            stored = loaded;
        }
        return stored;
    }

    private TableSchema load() {
        TableAccess access = location.inCatalog()
                ? TableAccess.catalog(location.settings(), location.name())
                : TableAccess.folder(location.name(), location.settings());
        try {
            if (!location.inCatalog() && !access.exists()) {
                if (!create) {
                    throw new ValidationException(
                            "Cannot find a Paimon table at %s. Give the table's own folder, or add 'auto-create' = 'true'."
                                    .formatted(location));
                }
                access.create(PaimonSchemas.schema(location, declared, options));
            }
            try (OpenTable open = access.load()) {
                String id = declared.getOptions().get(TableLocation.SCHEMA_ID);
                if (id != null && open.table().schemaManager().schemaExists(Long.parseLong(id))) {
                    storedWhenDeclared = open.table()
                            .schemaManager()
                            .schema(Long.parseLong(id))
                            .options();
                }
                return open.table().schema();
            }
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    private void check(TableSchema schema) {
        RowType actual = PaimonSchemas.rowType(schema.fields());
        List<String> missing = new ArrayList<>(actual.getFieldNames());
        for (RowType.RowField column :
                DeclaredColumns.physical(declared.getResolvedSchema()).getFields()) {
            RowType.RowField field = DeclaredColumns.find(column.getName(), actual, location);
            DeclaredColumns.requireType(column, field.getType(), location);
            missing.remove(field.getName());
        }
        if (!missing.isEmpty()) {
            throw new ValidationException("Cannot write %s: its column '%s' is not declared. Declare all its columns."
                    .formatted(location, missing.get(0)));
        }
        // Flink keeps the changes of a row in order only if it knows the true key.
        requireSame("PRIMARY KEY", DeclaredColumns.key(declared.getResolvedSchema()), schema.primaryKeys(), actual);
        if (!declared.getPartitionKeys().isEmpty()) {
            requireSame("PARTITIONED BY", declared.getPartitionKeys(), schema.partitionKeys(), actual);
        }
    }

    private void requireSame(String clause, List<String> typed, List<String> stored, RowType actual) {
        Set<String> names = typed.stream()
                .map(name -> DeclaredColumns.find(name, actual, location).getName())
                .collect(Collectors.toSet());
        if (!names.equals(Set.copyOf(stored))) {
            throw new ValidationException("Cannot write %s as declared with %s %s: the table has %s. Declare the same."
                    .formatted(location, clause, typed, stored.isEmpty() ? "none" : stored));
        }
    }
}
