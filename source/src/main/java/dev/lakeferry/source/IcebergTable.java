package dev.lakeferry.source;

import static dev.lakeferry.source.Arguments.given;

import dev.lakeferry.source.model.TableAddress;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;

/** Where an Iceberg table is. Its settings may hold credentials; they never reach state, logs or messages. */
@PublicEvolving
public final class IcebergTable implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TableAddress address;

    private IcebergTable(TableAddress address) {
        this.address = address;
    }

    /** The table in this folder, or the fixed state of a table in this {@code metadata.json}. */
    public static IcebergTable at(String location) {
        return at(location, Map.of());
    }

    /** As {@link #at(String)}, with Iceberg's {@code io-impl} and its settings, and Hadoop's behind {@code hadoop.}. */
    public static IcebergTable at(String location, Map<String, String> properties) {
        return new IcebergTable(TableAddress.at(
                given(location, "the location of IcebergTable.at"), Arguments.settings(properties, "IcebergTable.at")));
    }

    /**
     * A table in a catalog.
     *
     * @param properties Iceberg's catalog properties, with {@code type} or {@code catalog-impl}; {@code name} gives the
     *     catalog's name
     * @param identifier such as {@code shop.orders}
     */
    public static IcebergTable inCatalog(Map<String, String> properties, String identifier) {
        return new IcebergTable(TableAddress.inCatalog(
                given(identifier, "the identifier of IcebergTable.inCatalog"),
                Arguments.settings(properties, "IcebergTable.inCatalog")));
    }

    TableAddress address() {
        return address;
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
