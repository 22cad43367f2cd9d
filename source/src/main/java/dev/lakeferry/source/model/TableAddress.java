package dev.lakeferry.source.model;

import dev.lakeferry.common.Locations;
import dev.lakeferry.common.Secrets;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** Where a table is. The properties may hold credentials, so an address stays out of state and prints without them. */
@Internal
public record TableAddress(String name, boolean inCatalog, Map<String, String> properties) implements Serializable {

    public TableAddress {
        properties = Map.copyOf(properties);
    }

    /** A table folder, its {@code metadata} folder, or one {@code metadata.json}. */
    public static TableAddress at(String location, Map<String, String> properties) {
        return new TableAddress(Locations.normalize(location), false, properties);
    }

    public static TableAddress inCatalog(String identifier, Map<String, String> properties) {
        return new TableAddress(identifier.strip(), true, properties);
    }

    /** Whether this names one metadata file, and so a table that never changes. */
    public boolean fixed() {
        return !inCatalog && name.matches("(?s).*([./]metadata\\.json|\\.metadata\\.json\\.gz)");
    }

    public TableLoader open() {
        return new TableLoader(this);
    }

    @Override
    public String toString() {
        return Secrets.withoutUserInfo(name);
    }
}
