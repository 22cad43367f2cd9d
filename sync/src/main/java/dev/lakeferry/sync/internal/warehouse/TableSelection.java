package dev.lakeferry.sync.internal.warehouse;

import dev.lakeferry.source.model.IcebergWarehouse.Entry;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** Which tables of a warehouse are synced, and what each one's target is called. */
@Internal
public record TableSelection(List<Glob> included, List<Glob> excluded, List<TargetName> names) implements Serializable {
    /**
     * Another name for the targets of some tables.
     *
     * @param name {@code database.table}, where a {@code *} stands for that part of the usual name
     */
    public record TargetName(Glob tables, String name) implements Serializable {
        public TargetName {
            name = name.strip();
            if (!name.matches("[^./\\\\]+\\.[^./\\\\]+")) {
                throw new IllegalArgumentException(
                        "Cannot use '%s' as the name of a target. Give it as database.table, such as sales.orders or sales.*."
                                .formatted(name));
            }
        }
    }

    boolean selects(String name) {
        return included.stream().anyMatch(glob -> glob.matches(name))
                && excluded.stream().noneMatch(glob -> glob.matches(name));
    }

    boolean maySelect(String start) {
        return included.stream().anyMatch(glob -> glob.mayMatch(start))
                && excluded.stream().noneMatch(glob -> glob.text().endsWith("*") && glob.matches(start));
    }

    /** Paimon has one level of databases, and keeps dots and dollar signs for itself. The last name that applies wins. */
    String targetOf(Entry source) {
        String database = source.namespace().isEmpty() ? "default" : plain(String.join(".", source.namespace()));
        String table = plain(source.table());
        String target = database + "." + table;
        for (TargetName other : names) {
            if (other.tables().matches(source.name())) {
                String[] parts = other.name().split("\\.", -1);
                target = parts[0].replace("*", database) + "." + parts[1].replace("*", table);
            }
        }
        return target;
    }

    private static String plain(String name) {
        return name.replaceAll("[./\\\\$]", "_");
    }
}
