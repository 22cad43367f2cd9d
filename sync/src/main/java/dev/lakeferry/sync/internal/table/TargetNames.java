package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.PaimonColumns.Kind;
import dev.lakeferry.sink.engine.TableAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Refuses to give a target a column under a name that Paimon cannot store or filter by. */
final class TargetNames {
    private TargetNames() {}

    /** A name that the target has already is let be, so that a table which works goes on. */
    static void check(
            TableAccess target,
            Schema source,
            MirroredColumns wanted,
            @Nullable MirroredColumns present,
            List<String> partitions,
            Map<String, String> options) {
        Schema columns = wanted.schema();
        Map<Integer, Integer> parents = TypeUtil.indexParents(columns.asStruct());
        List<String> flags = new ArrayList<>();
        String first = null;
        for (NestedField field : new TreeMap<>(TypeUtil.indexById(columns.asStruct())).values()) {
            Kind kind = parents.containsKey(field.fieldId())
                    ? Kind.NESTED
                    : partitions.contains(field.name()) ? Kind.PARTITION : Kind.COLUMN;
            Optional<String> problem = PaimonColumns.problem(field.name(), kind, options);
            if (problem.isPresent()
                    && (present == null
                            || present.schema().findField(columns.findColumnName(field.fieldId())) == null)) {
                String typed = source.findColumnName(field.fieldId());
                first = first == null ? "column '%s' as '%s': %s".formatted(typed, field.name(), problem.get()) : first;
                String name = suggestion(field.name());
                while (columns.findField(name) != null) {
                    name += "_2";
                }
                flags.add("--rename " + quoted(typed + "=" + name));
            }
        }
        if (first != null) {
            throw new Refusal("Cannot give %s %s. Add %s, or a name of your own."
                    .formatted(target, first, String.join(" ", flags)));
        }
    }

    private static String suggestion(String name) {
        String plain = name.replaceAll("[^\\p{L}\\p{Nd}_]", "_");
        return name.equals("rowkind")
                ? "row_kind"
                : plain.equals(name) || !Character.isLetter(plain.charAt(0))
                        ? "src" + (plain.startsWith("_") ? "" : "_") + plain
                        : plain;
    }

    /** For a shell, since the user will paste it. */
    private static String quoted(String argument) {
        return argument.matches("[\\w.=]+") ? argument : "'" + argument.replace("'", "'\\''") + "'";
    }
}
