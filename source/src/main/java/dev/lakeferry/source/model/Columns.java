package dev.lakeferry.source.model;

import dev.lakeferry.common.Names;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Finds the columns that a user names. Where case does not count, an exact spelling still wins. */
@Internal
public record Columns(Schema schema, boolean caseSensitive) {

    /** Finds a column, or fails with "Cannot", then {@code use}, then the name. */
    public Types.NestedField find(String typed, String use) {
        Types.NestedField exact = schema.findField(typed.isEmpty() ? " " : typed);
        if (exact != null) {
            return exact;
        }
        String name = typed.strip();
        Collection<String> names = schema.idToName().values();
        List<String> matches = names.stream()
                .filter(known ->
                        (caseSensitive || names.contains(name)) ? known.equals(name) : known.equalsIgnoreCase(name))
                .sorted()
                .toList();
        if (matches.size() > 1) {
            throw new IllegalArgumentException(
                    "Cannot %s '%s': it could mean any of %s. Spell it exactly.".formatted(use, name, matches));
        }
        if (matches.isEmpty()) {
            throw new IllegalArgumentException(
                    "Cannot %s '%s': the table has no such column.%s".formatted(use, name, Names.hint(name, names)));
        }
        return schema.findField(matches.get(0));
    }

    /** The named columns, nested ones too, with the top level in the order of first mention. No name means all. */
    public Schema select(List<String> names) {
        return names.isEmpty()
                ? schema
                : selectIds(names.stream()
                        .map(name -> find(name, "select").fieldId())
                        .toList());
    }

    /** As {@link #select}, by field id. */
    public Schema selectIds(List<Integer> ids) {
        Schema selected = TypeUtil.select(schema, new HashSet<>(ids));
        Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
        return new Schema(ids.stream()
                .map(id -> topLevel(id, parents))
                .distinct()
                .map(selected::findField)
                .toList());
    }

    /** The field ids of a key: the named columns or, if none is named, the identifier fields, in table order. */
    public List<Integer> key(List<String> names) {
        List<Integer> ids = names.isEmpty()
                ? schema.identifierFieldIds().stream()
                        .sorted(Comparator.comparingInt(id -> schema.columns().indexOf(schema.findField(id))))
                        .toList()
                : names.stream()
                        .map(name -> find(name, "use the key column").fieldId())
                        .distinct()
                        .toList();
        for (int id : ids) {
            if (schema.asStruct().field(id) == null || !schema.findType(id).isPrimitiveType()) {
                throw new IllegalArgumentException(
                        "Cannot use the key column '%s': a key takes top-level columns of plain types. Name another key, or go without one."
                                .formatted(schema.findColumnName(id)));
            }
        }
        return ids;
    }

    private static int topLevel(int id, Map<Integer, Integer> parents) {
        Integer parent = parents.get(id);
        return parent == null ? id : topLevel(parent, parents);
    }
}
