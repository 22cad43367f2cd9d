package dev.lakeferry.sql.internal.table;

import dev.lakeferry.common.Locations;
import dev.lakeferry.common.Secrets;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Where the table of a statement is: at a path, or in one of our catalogs.
 *
 * <p>Flink shows a table's options, copies them for {@code LIKE}, and stores them in compiled plans. So a catalog's
 * table does not carry the catalog's settings, which may hold credentials. It carries a random handle, which leads to
 * them in this process alone.
 *
 * @param name the path, or {@code database.table}
 * @param settings the catalog's, or those of the file system
 */
@Internal
public record TableLocation(String name, boolean inCatalog, Map<String, String> settings) {
    public static final ConfigOption<String> PATH =
            ConfigOptions.key("path").stringType().noDefaultValue().withDescription("The table's folder.");

    /** The Paimon schema whose options a catalog gave the table. */
    public static final String SCHEMA_ID = "catalog-schema-id";

    private static final String CONNECTOR = FactoryUtil.CONNECTOR.key();
    private static final String HANDLE = "catalog-handle";
    private static final String TABLE = "catalog-table";
    private static final Set<String> KEYS = Set.of(CONNECTOR, PATH.key(), HANDLE, TABLE, SCHEMA_ID);

    // An entry lasts until its catalog, which holds the key, is closed or dropped.
    private static final Map<String, Map<String, String>> CATALOGS = Collections.synchronizedMap(new WeakHashMap<>());

    /** Reads it from the options. For a table at a path, {@code fileSetting} tells those that are for its file system. */
    public static TableLocation of(DynamicTableFactory.Context context, Predicate<String> fileSetting) {
        Map<String, String> options = new HashMap<>(context.getCatalogTable().getOptions());
        String table = context.getObjectIdentifier().asSummaryString();
        String path = options.get(PATH.key());
        if (!isOfCatalog(options)) {
            if (path == null) {
                throw new ValidationException(
                        "Cannot find %s: it has no 'path'. Give the table's folder, or use CREATE CATALOG with 'type' = '%s'."
                                .formatted(table, options.get(CONNECTOR)));
            }
            options.keySet().removeIf(fileSetting.negate());
            return new TableLocation(Locations.normalize(path), false, options);
        }
        if (path != null) {
            throw new ValidationException(
                    "Cannot give %s a 'path': it stands for a table in a catalog. Remove it, or add (EXCLUDING OPTIONS) to LIKE."
                            .formatted(table));
        }
        // A compiled plan has the handle of the process that compiled it. Flink adds what the catalog says now.
        Map<String, String> settings =
                CATALOGS.get(context.getEnrichmentOptions().getOrDefault(HANDLE, options.get(HANDLE)));
        if (settings == null) {
            throw new ValidationException(
                    "Cannot find the catalog behind %s: it is closed, or belongs to another session. Create the catalog and the table again. For a table that is declared LIKE one of a catalog, put the SQL jar in lib, not in ADD JAR."
                            .formatted(table));
        }
        return new TableLocation(options.getOrDefault(TABLE, ""), true, settings);
    }

    /** Whether these options came from one of our catalogs. */
    public static boolean isOfCatalog(Map<String, String> options) {
        return options.containsKey(HANDLE);
    }

    /** The options that do not say where the table is. */
    public static Map<String, String> otherOptions(Map<String, String> options) {
        Map<String, String> other = new HashMap<>(options);
        other.keySet().removeAll(KEYS);
        return other;
    }

    static String register(Map<String, String> catalogSettings) {
        String handle = UUID.randomUUID().toString();
        CATALOGS.put(handle, catalogSettings);
        return handle;
    }

    static void unregister(String handle) {
        CATALOGS.remove(handle);
    }

    static Map<String, String> options(String connector, String handle, ObjectPath table) {
        return Map.of(CONNECTOR, connector, HANDLE, handle, TABLE, table.getFullName());
    }

    /** The last part of the path or of the name, which moving the warehouse does not change. */
    public String shortName() {
        return name.substring(name.lastIndexOf(inCatalog ? '.' : '/') + 1);
    }

    @Override
    public String toString() {
        return Secrets.withoutUserInfo(name);
    }
}
