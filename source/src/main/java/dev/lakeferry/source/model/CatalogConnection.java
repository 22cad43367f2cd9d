package dev.lakeferry.source.model;

import dev.lakeferry.common.HiveUris;
import dev.lakeferry.common.SharedClients;
import java.io.Closeable;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.jspecify.annotations.Nullable;

/** An open catalog, which the {@link CatalogClient}s of all its tables share. */
record CatalogConnection(
        Catalog catalog, Configuration hadoop, @Nullable MetadataCheckingIO jdbcFiles) implements Closeable {
    private static final SharedClients<CatalogConnection> OPEN = new SharedClients<>();
    // Iceberg remembers the ETags of only 100 tables, and fetches and parses the metadata of any other at each poll.
    private static final String REST_CACHE_ENTRIES = "100000";

    static SharedClients<CatalogConnection>.Lease take(TableAddress address) {
        return OPEN.take(address.properties(), () -> open(address));
    }

    static String name(TableAddress address) {
        return address.properties().getOrDefault("name", "default");
    }

    private static CatalogConnection open(TableAddress address) {
        Map<String, String> properties = properties(address);
        Configuration hadoop = HadoopSettings.of(address);
        if (!is(properties, CatalogUtil.ICEBERG_CATALOG_TYPE_JDBC, CatalogUtil.ICEBERG_CATALOG_JDBC)) {
            return new CatalogConnection(
                    CatalogUtil.buildIcebergCatalog(name(address), properties, hadoop), hadoop, null);
        }
        var files = new MetadataCheckingIO(HadoopSettings.fileIO(address, hadoop));
        var jdbc = new JdbcCatalog(unused -> files, null, true);
        try {
            jdbc.initialize(name(address), properties);
        } catch (RuntimeException e) {
            IOUtils.closeAllQuietly(jdbc, files);
            throw e;
        }
        return new CatalogConnection(jdbc, hadoop, files);
    }

    private static Map<String, String> properties(TableAddress address) {
        Map<String, String> properties = new HashMap<>(address.properties());
        // Flink SQL spells it so, since "type" names the connector there.
        String type = properties.remove("catalog-type");
        if (type != null) {
            properties.put(CatalogUtil.ICEBERG_CATALOG_TYPE, type);
        }
        if (!properties.containsKey(CatalogUtil.ICEBERG_CATALOG_TYPE)
                && !properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
            throw new IllegalArgumentException(
                    "Cannot find the catalog of %s: its settings have neither 'type' (rest, hive, glue, jdbc or hadoop) nor 'catalog-impl'. Add one."
                            .formatted(address));
        }
        if (is(properties, CatalogUtil.ICEBERG_CATALOG_TYPE_HIVE, CatalogUtil.ICEBERG_CATALOG_HIVE)) {
            properties.computeIfPresent(CatalogProperties.URI, (key, uri) -> HiveUris.normalize(uri));
        }
        properties.putIfAbsent(RESTCatalogProperties.TABLE_CACHE_MAX_ENTRIES, REST_CACHE_ENTRIES);
        return properties;
    }

    /** Settings with both a type and a class are left for Iceberg to refuse. */
    private static boolean is(Map<String, String> properties, String wantedType, String wantedImpl) {
        String type = properties.get(CatalogUtil.ICEBERG_CATALOG_TYPE);
        String impl = properties.get(CatalogProperties.CATALOG_IMPL);
        return impl == null ? wantedType.equalsIgnoreCase(type) : type == null && impl.equals(wantedImpl);
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(catalog instanceof Closeable closeable ? closeable : null, jdbcFiles);
    }
}
