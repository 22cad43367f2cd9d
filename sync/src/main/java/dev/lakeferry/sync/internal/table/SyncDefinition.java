package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.Filters;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sync.internal.where.WhereParser;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.util.JsonUtil;

/**
 * What a user asked to mirror. It is stored with the position, so that a later run cannot mix in other rows unnoticed.
 *
 * @param columns empty for all
 * @param where empty for all rows
 * @param key empty where the key is the source's identifier fields, or there is none
 * @param fieldIds what each name above meant when the mirror began, so that it outlasts a rename
 */
@Internal
public record SyncDefinition(
        String branch,
        List<String> columns,
        String where,
        List<String> key,
        TimeMapping time,
        boolean variantAsBytes,
        Map<String, Integer> fieldIds,
        List<Rename> renames,
        List<DerivedColumn> derived)
        implements Serializable {

    /** A definition as it was typed, whose names are not yet looked up. */
    public static SyncDefinition typed(
            String branch,
            List<String> columns,
            String where,
            List<String> key,
            TimeMapping time,
            boolean variantAsBytes) {
        return new SyncDefinition(
                branch.strip(),
                stripped(columns),
                where.strip(),
                stripped(key),
                time,
                variantAsBytes,
                Map.of(),
                List.of(),
                List.of());
    }

    /** The whole of the main branch. */
    public static SyncDefinition whole() {
        return typed(SnapshotRef.MAIN_BRANCH, List.of(), "", List.of(), TimeMapping.MILLIS, false);
    }

    /** Looks the names up. */
    public SyncDefinition resolve(Schema schema) {
        var names = new Columns(schema, false);
        Map<String, Integer> ids = new TreeMap<>();
        columns.forEach(name -> ids.put(name, names.find(name, "select").fieldId()));
        key.forEach(name -> ids.put(name, names.find(name, "use the key column").fieldId()));
        WhereParser.parse(
                where,
                schema,
                name -> ids.computeIfAbsent(
                        name, n -> names.find(n, "filter by").fieldId()));
        return new SyncDefinition(
                branch,
                columns,
                where,
                key,
                time,
                variantAsBytes,
                ids,
                Rename.merge(List.of(), renames, schema),
                derived);
    }

    public SyncDefinition withRenames(List<Rename> others) {
        return new SyncDefinition(branch, columns, where, key, time, variantAsBytes, fieldIds, others, derived);
    }

    /** With the other's {@link #flags}, and its own key and renames. */
    public SyncDefinition withFlagsOf(SyncDefinition other) {
        return new SyncDefinition(
                other.branch,
                other.columns,
                other.where,
                key,
                other.time,
                other.variantAsBytes,
                fieldIds,
                renames,
                derived);
    }

    SyncDefinition withDerived(List<DerivedColumn> others) {
        return new SyncDefinition(branch, columns, where, key, time, variantAsBytes, fieldIds, renames, others);
    }

    /** Whether it has none of the flags that pick rows, columns or types. */
    public boolean isWhole() {
        return flags().equals(whole().flags());
    }

    /** The flags that give this definition, without the key and the renames. */
    public String flags() {
        List<String> flags = new ArrayList<>();
        if (!branch.equals(SnapshotRef.MAIN_BRANCH)) {
            flags.add("--branch " + branch);
        }
        if (!columns.isEmpty()) {
            flags.add("--columns " + String.join(",", columns));
        }
        if (!where.isEmpty()) {
            flags.add("--where \"" + where + "\"");
        }
        if (time == TimeMapping.MICROS) {
            flags.add("--time-as-micros");
        }
        if (variantAsBytes) {
            flags.add("--variant-as-bytes");
        }
        return flags.isEmpty() ? "no flag that picks rows, columns or types" : String.join(" ", flags);
    }

    /** Whether the other, as typed, picks the same rows and columns, in the same words or in others. */
    public boolean means(SyncDefinition typed, Schema schema) {
        if (flags().equals(typed.flags())) {
            return true;
        }
        SyncDefinition other = typed.withRenames(List.of()).resolve(schema);
        return branch.equals(other.branch)
                && time == other.time
                && variantAsBytes == other.variantAsBytes
                && idsOf(columns).equals(other.idsOf(other.columns))
                && filter(schema).toString().equals(other.filter(schema).toString());
    }

    SyncDefinition withKey(List<String> names, List<Integer> ids) {
        Map<String, Integer> all = new TreeMap<>(fieldIds);
        for (int i = 0; i < names.size(); i++) {
            all.put(names.get(i), ids.get(i));
        }
        return new SyncDefinition(branch, columns, where, names, time, variantAsBytes, all, renames, derived);
    }

    /** The mirrored columns under this schema. A selected column that was dropped is left out. */
    public Schema output(Schema schema) {
        for (String name : columns) {
            if (schema.findField(requireNonNull(fieldIds.get(name))) == null
                    && schema.caseInsensitiveFindField(name) != null) {
                throw new Refusal(
                        "Cannot mirror column '%s' of --columns: the source dropped it, and now has another of that name. Run with --resync to take the new one."
                                .formatted(name));
            }
        }
        List<Integer> ids = idsOf(columns).stream()
                .filter(id -> schema.findField(id) != null)
                .toList();
        if (!columns.isEmpty() && ids.isEmpty()) {
            throw new Refusal("Cannot mirror --columns %s: the source has dropped them all. Name others, with --resync."
                    .formatted(String.join(",", columns)));
        }
        return Rename.apply(
                renames, columns.isEmpty() ? new Schema(schema.columns()) : new Columns(schema, true).selectIds(ids));
    }

    public Expression filter(Schema schema) {
        Expression filter = WhereParser.parse(where, schema, name -> {
            int id = requireNonNull(fieldIds.get(name));
            if (schema.findField(id) == null) {
                throw new Refusal(
                        "Cannot filter by '%s': the source has dropped that column. Change --where, with --resync."
                                .formatted(name));
            }
            return id;
        });
        return Filters.normalize(filter, new Columns(schema, true));
    }

    /** All about the filter's columns that decides whether a stored row matches. */
    String filterColumns(Schema schema) {
        return Filters.fieldIds(filter(schema), schema).stream()
                .map(schema::findField)
                .map(field -> "%s %s %s"
                        .formatted(
                                field.fieldId(),
                                field.type().isNestedType() ? "nested" : field.type(),
                                field.initialDefault()))
                .collect(Collectors.joining("; "));
    }

    /** Whether a target's key was the source's identifier fields, and those are now others. Spark's REPLACE only clears them. */
    boolean keyMoved(List<Integer> targetKey, Schema schema) {
        return !targetKey.isEmpty()
                && key.isEmpty()
                && !schema.identifierFieldIds().isEmpty()
                && !schema.identifierFieldIds().equals(Set.copyOf(targetKey));
    }

    List<Integer> idsOf(List<String> names) {
        return names.stream().map(fieldIds::get).distinct().toList();
    }

    String toJson() {
        ObjectNode json = JsonUtil.mapper().createObjectNode();
        json.put("branch", branch).put("where", where).put("time", time.name()).put("variant-as-bytes", variantAsBytes);
        columns.forEach(json.putArray("columns")::add);
        key.forEach(json.putArray("key")::add);
        ObjectNode ids = json.putObject("field-ids");
        new TreeMap<>(fieldIds).forEach(ids::put);
        ArrayNode renamed = json.putArray("renames");
        renames.forEach(rename -> renamed.addObject()
                .put("column", rename.column())
                .put("to", rename.to())
                .put("field-id", rename.fieldId()));
        if (!derived.isEmpty()) {
            json.set("derived", DerivedColumn.toJson(derived));
        }
        return json.toString();
    }

    static SyncDefinition fromJson(String text) {
        return JsonUtil.parse(text, json -> {
            Map<String, Integer> ids = new TreeMap<>();
            json.get("field-ids")
                    .properties()
                    .forEach(id -> ids.put(id.getKey(), id.getValue().intValue()));
            List<Rename> renames = new ArrayList<>();
            json.path("renames")
                    .forEach(rename -> renames.add(new Rename(
                            JsonUtil.getString("column", rename),
                            JsonUtil.getString("to", rename),
                            JsonUtil.getInt("field-id", rename))));
            return new SyncDefinition(
                    JsonUtil.getString("branch", json),
                    List.copyOf(JsonUtil.getStringList("columns", json)),
                    JsonUtil.getString("where", json),
                    List.copyOf(JsonUtil.getStringList("key", json)),
                    TimeMapping.valueOf(JsonUtil.getString("time", json)),
                    JsonUtil.getBool("variant-as-bytes", json),
                    ids,
                    List.copyOf(renames),
                    DerivedColumn.fromJson(json.path("derived")));
        });
    }

    private static List<String> stripped(List<String> names) {
        return names.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
    }
}
