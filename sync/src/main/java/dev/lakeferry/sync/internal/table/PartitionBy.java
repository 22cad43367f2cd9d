package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The partition columns of a target: those that {@code --partition-by} names, or else the source's own.
 *
 * @param names as the target spells them
 */
record PartitionBy(List<String> names, List<DerivedColumn> derived) {
    private static final Pattern TRANSFORM = Pattern.compile("(?s)(?:([^=]*)=)?\\s*(\\w+?)[sS]?\\s*\\((.*)\\)");
    private static final Set<Type.TypeID> TIMES =
            Set.of(Type.TypeID.DATE, Type.TypeID.TIMESTAMP, Type.TypeID.TIMESTAMP_NANO);

    /**
     * @param output the mirrored columns, under the target's names
     * @param key field ids
     */
    static PartitionBy of(List<String> typed, Table source, Schema output, List<Integer> key) {
        if (typed.isEmpty()) {
            return new PartitionBy(identities(source, output, key), List.of());
        }
        List<String> names = new ArrayList<>();
        List<DerivedColumn> derived = new ArrayList<>();
        // Of the key's columns or, with no key, of all.
        int taken = 0;
        for (String text : typed) {
            Matcher call = TRANSFORM.matcher(text.strip());
            boolean plain = source.schema().caseInsensitiveFindField(text.strip()) != null || !call.matches();
            NestedField column = column(text, plain ? text : call.group(3), source.schema(), output);
            String name = column.name();
            if (!plain) {
                derived.add(derive(text, call, column));
                name = derived.get(derived.size() - 1).name();
            } else if (!NewTarget.PARTITION_TYPES.contains(column.type().typeId())) {
                throw refusal(
                        text,
                        "it is a %s, and a partition takes a boolean, an int, a long, a date or a string. %s"
                                .formatted(
                                        column.type(),
                                        TIMES.contains(column.type().typeId())
                                                ? "Derive a column from it, as in dt=day(%s)".formatted(text.strip())
                                                : "Choose another column"));
            }
            if (plain && (key.isEmpty() || key.contains(column.fieldId()))) {
                taken++;
            }
            if (names.stream().anyMatch(name::equalsIgnoreCase)) {
                throw refusal(text, "another partition column is named '%s' too. Keep one".formatted(name));
            }
            names.add(name);
        }
        if (taken == (key.isEmpty() ? output.columns().size() : key.size())) {
            throw refusal(
                    String.join(",", typed),
                    "Paimon needs a column %sthat is not a partition. Choose fewer"
                            .formatted(key.isEmpty() ? "" : "in the key "));
        }
        return new PartitionBy(List.copyOf(names), List.copyOf(derived));
    }

    /** The identity partitions that are safe: with a key, only those that it decides, or a row could be in two. */
    private static List<String> identities(Table source, Schema output, List<Integer> key) {
        List<String> names = source.spec().fields().stream()
                .filter(field -> field.transform().isIdentity())
                .map(PartitionField::sourceId)
                .filter(id -> output.asStruct().field(id) != null)
                .filter(id ->
                        NewTarget.PARTITION_TYPES.contains(output.findType(id).typeId()))
                .filter(id -> key.isEmpty() || key.contains(id))
                .map(output::findColumnName)
                .toList();
        // Paimon needs a column that is left over, to hash and to store.
        return names.size() == (key.isEmpty() ? output.columns().size() : key.size()) ? List.of() : names;
    }

    private static NestedField column(String text, String name, Schema source, Schema output) {
        NestedField column = output.asStruct()
                .field(new Columns(source, false).find(name, "partition by").fieldId());
        if (column == null) {
            throw refusal(text, "it takes a top-level column that is mirrored. Choose another, or add it to --columns");
        }
        return column;
    }

    private static DerivedColumn derive(String text, Matcher call, NestedField column) {
        DerivedColumn.Unit unit = DerivedColumn.Unit.of(call.group(2));
        if (unit == null) {
            throw refusal(text, "only hour, day, month and year derive a column. Use one, as in dt=day(ts)");
        }
        Type.TypeID type = column.type().typeId();
        if (!TIMES.contains(type) || (type == Type.TypeID.DATE && unit == DerivedColumn.Unit.HOUR)) {
            throw refusal(
                    text,
                    "'%s' is a %s. Give a timestamp or, for days and longer, a date"
                            .formatted(column.name(), column.type()));
        }
        String name = call.group(1) == null || call.group(1).isBlank()
                ? column.name() + "_" + unit.name().toLowerCase(Locale.ROOT)
                : call.group(1).strip();
        return new DerivedColumn(name, unit, column.fieldId());
    }

    private static Refusal refusal(String typed, String reason) {
        return new Refusal("Cannot partition by %s: %s.".formatted(typed.strip(), reason));
    }
}
