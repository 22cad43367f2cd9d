package dev.lakeferry.source.model;

import dev.lakeferry.common.Secrets;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/**
 * Where many tables are: under a folder, or in the catalog that the properties describe. These may hold credentials.
 *
 * @param folder null for a catalog
 */
@Internal
public record IcebergWarehouse(@Nullable String folder, Map<String, String> properties) implements Serializable {
    /** One of its tables. */
    public record Entry(List<String> namespace, String table, TableAddress address) {
        /** Such as {@code shop.orders}. */
        public String name() {
            return prefix(namespace) + table;
        }
    }

    public IcebergWarehouse {
        properties = Map.copyOf(properties);
    }

    /** Asks its catalog something. A failure may hold secrets. */
    public <T> T ask(Function<Catalog, T> question) {
        try (var lease = CatalogConnection.take(TableAddress.inCatalog("the warehouse", properties))) {
            return question.apply(lease.client().catalog());
        }
    }

    public TableLister lister() {
        return new TableLister(this);
    }

    /** The table that printed its address as this text, whether or not it still exists; null if it lies elsewhere. */
    public @Nullable Entry entryAt(String printed) {
        if (folder == null) {
            return printed.contains("/") ? null : entry(List.of(printed.split("\\.", -1)));
        }
        String root = this + "/";
        return printed.startsWith(root)
                ? entry(List.of(printed.substring(root.length()).split("/", -1)))
                : null;
    }

    /** The table at these folders below the warehouse, or with these levels in its name. */
    Entry entry(List<String> path) {
        return new Entry(
                namespace(path.subList(0, path.size() - 1)),
                path.get(path.size() - 1),
                folder == null
                        ? TableAddress.inCatalog(String.join(".", path), properties)
                        : TableAddress.at(folder + "/" + String.join("/", path), properties));
    }

    /** Hive's layout keeps the database {@code shop} in the folder {@code shop.db}. */
    List<String> namespace(List<String> path) {
        return folder == null
                ? List.copyOf(path)
                : path.stream()
                        .map(level -> level.replaceFirst("(?<=.)\\.db$", ""))
                        .toList();
    }

    /** How the names of a namespace's tables start. */
    static String prefix(List<String> namespace) {
        return namespace.isEmpty() ? "" : String.join(".", namespace) + ".";
    }

    @Override
    public String toString() {
        return folder == null ? "the Iceberg catalog" : Secrets.withoutUserInfo(folder);
    }
}
