package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.Schemas;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/**
 * One {@code --rename}: the target's name for a column of the source.
 *
 * @param column as the user typed it
 * @param fieldId what it meant then, so that the same command works after the source renames it; -1 until it is looked up
 */
@Internal
public record Rename(String column, String to, int fieldId) implements Serializable {

    public static Rename typed(String column, String to) {
        return new Rename(column.strip(), to.strip(), -1);
    }

    /** The stored renames, with the typed ones on top. Those of dropped columns are forgotten. */
    static List<Rename> merge(List<Rename> stored, List<Rename> typed, Schema source) {
        Map<Integer, Rename> byId = new TreeMap<>();
        stored.stream().filter(old -> source.findField(old.fieldId) != null).forEach(old -> byId.put(old.fieldId, old));
        Map<Integer, Rename> asked = new TreeMap<>();
        for (Rename rename : typed) {
            List<Rename> known = stored.stream()
                    .filter(old -> old.column.equals(rename.column))
                    .toList();
            boolean present = source.caseInsensitiveFindField(rename.column) != null;
            // A flag that is typed as before means the same column. With another new name, it means the one so named
            // now.
            Optional<Rename> live = known.stream()
                    .filter(byId::containsValue)
                    .filter(old -> !present || old.to.equals(rename.to))
                    .findFirst();
            if (live.isEmpty() && !known.isEmpty() && !present) {
                // The source has dropped the column since.
                known.forEach(old -> byId.put(old.fieldId, old));
                continue;
            }
            int id = live.map(Rename::fieldId)
                    .orElseGet(() -> new Columns(source, false)
                            .find(rename.column, "rename")
                            .fieldId());
            Rename other = asked.put(id, new Rename(rename.column, rename.to, id));
            if (other != null && !other.to.equals(rename.to)) {
                throw new Refusal("Cannot rename column '%s' to both '%s' and '%s'. Keep one --rename."
                        .formatted(rename.column, other.to, rename.to));
            }
        }
        byId.putAll(asked);
        // To rename a column to its own name undoes a rename.
        asked.values().stream()
                .filter(rename -> !stored.contains(rename)
                        && source.findField(rename.fieldId).name().equals(rename.to))
                .forEach(rename -> byId.remove(rename.fieldId));
        return List.copyOf(byId.values());
    }

    /** The columns under the target's names. */
    static Schema apply(List<Rename> renames, Schema columns) {
        if (renames.isEmpty()) {
            return columns;
        }
        Map<Integer, String> names = renames.stream().collect(Collectors.toMap(Rename::fieldId, Rename::to));
        Map<Integer, Integer> parents = TypeUtil.indexParents(columns.asStruct());
        for (Rename rename : renames) {
            Integer parent = parents.get(rename.fieldId);
            List<NestedField> siblings = parent == null
                    ? columns.columns()
                    : columns.findType(parent).asNestedType().fields();
            if (columns.findField(rename.fieldId) != null
                    && siblings.stream()
                            .anyMatch(field -> field.fieldId() != rename.fieldId
                                    && names.getOrDefault(field.fieldId(), field.name())
                                            .equals(rename.to))) {
                throw new Refusal(
                        "Cannot rename column '%s' to '%s': another column has that name. Give --rename a free one."
                                .formatted(rename.column, rename.to));
            }
        }
        return Schemas.renamed(columns, names);
    }
}
