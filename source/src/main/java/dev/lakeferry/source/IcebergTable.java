package dev.lakeferry.source;

import static dev.lakeferry.source.Arguments.given;

import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.model.TimeMapping;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;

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

    /** Loads the table, and gives the names of its identifier fields, in the order of its columns. It may have none. */
    public List<String> primaryKey() {
        Schema schema = schema();
        return new Columns(schema, true)
                .key(List.of()).stream().map(schema::findColumnName).toList();
    }

    /** Loads the table, and gives its columns as the source reads them by default. */
    public RowType rowType() {
        return FlinkTypes.rowType(schema(), TimeMapping.MILLIS);
    }

    private Schema schema() {
        try (TableLoader loader = address.open()) {
            return loader.load().schema();
        }
    }

    TableAddress address() {
        return address;
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
