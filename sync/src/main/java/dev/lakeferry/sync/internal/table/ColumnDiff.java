package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * The Paimon schema changes that lead from one set of mirrored columns to another. Columns match by Iceberg field id,
 * or by name where the source was made again.
 */
@Internal
public final class ColumnDiff {
    private final MirroredColumns from;
    private final MirroredColumns to;
    private final Map<String, String> fixed;
    private final List<SchemaChange> changes = new ArrayList<>();
    private boolean changesOldRows;

    /** {@code fixed} gives the role, "key" or "partition", of each column that Paimon will not let change. */
    public ColumnDiff(MirroredColumns from, MirroredColumns to, Map<String, String> fixed) {
        this.from = from;
        this.to = to;
        this.fixed = fixed;
        struct(List.of(), from.stored().asStruct(), to.stored().asStruct());
    }

    List<SchemaChange> changes() {
        return changes;
    }

    /** Whether rows that no commit touched now read differently than Paimon would make of them, as under a default. */
    public boolean changesOldRows() {
        return changesOldRows;
    }

    private void struct(List<String> path, Types.StructType before, Types.StructType after) {
        Map<NestedField, NestedField> kept = new LinkedHashMap<>();
        for (NestedField field : after.fields()) {
            NestedField old = from.tableUuid().equals(to.tableUuid())
                    ? before.field(field.fieldId())
                    : before.field(field.name());
            if (old != null && evolves(old.type(), field.type())) {
                kept.put(old, field);
                changesOldRows |= !String.valueOf(old.initialDefault()).equals(String.valueOf(field.initialDefault()));
            } else {
                changesOldRows |= old != null || field.initialDefault() != null;
            }
        }
        // A file's struct reads as null once none of its fields is left. Every file has the oldest field.
        changesOldRows |= path.isEmpty()
                ? kept.isEmpty()
                : !kept.containsKey(Collections.min(before.fields(), Comparator.comparingInt(NestedField::fieldId)));
        if (path.isEmpty()) {
            before.fields().forEach(old -> checkFixed(old, kept.get(old), after));
        }

        // A name that another field takes is vacated first, which also lets two columns swap names.
        Map<NestedField, String> names = new HashMap<>();
        for (NestedField old : before.fields()) {
            NestedField taker = after.field(old.name());
            String name = taker == null || taker.equals(kept.get(old)) ? old.name() : "lakeferry_" + old.fieldId();
            rename(path, old.name(), name);
            names.put(old, name);
        }
        kept.forEach((old, field) -> rename(path, requireNonNull(names.get(old)), field.name()));
        for (NestedField field : after.fields()) {
            if (!kept.containsValue(field)) {
                DataType type = to.paimonType(field.name(), field.type()).nullable();
                changes.add(SchemaChange.addColumn(array(with(path, field.name())), type, field.doc(), null));
            }
        }
        for (NestedField old : before.fields()) {
            if (!kept.containsKey(old)) {
                changes.add(SchemaChange.dropColumn(array(with(path, requireNonNull(names.get(old))))));
            }
        }
        kept.forEach((old, field) -> {
            List<String> at = with(path, field.name());
            if (!Objects.equals(old.doc(), field.doc())) {
                changes.add(SchemaChange.updateColumnComment(array(at), field.doc()));
            }
            field(at, old, field, path.isEmpty() && "key".equals(fixed.get(old.name())));
        });
        if (path.isEmpty()) {
            order(
                    before.fields().stream()
                            .map(kept::get)
                            .filter(Objects::nonNull)
                            .toList(),
                    after.fields());
        }
    }

    private void field(List<String> path, NestedField old, NestedField field, boolean key) {
        if (old.isRequired() && field.isOptional() && !key) {
            changes.add(SchemaChange.updateColumnNullability(array(path), true));
        }
        Type type = field.type();
        if (type.isStructType()) {
            struct(path, old.type().asStructType(), type.asStructType());
        } else if (type.isNestedType()) {
            NestedField inner = last(type);
            field(with(path, inner.name()), last(old.type()), inner, false);
        } else if (!samePaimonType(old.type(), type)) {
            changes.add(SchemaChange.updateColumnType(array(path), to.paimonType(field.name(), type), true));
        }
    }

    /** Whether Paimon can turn the one into the other in place. It cannot change a map's key. */
    private boolean evolves(Type old, Type type) {
        if (old.isNestedType() || type.isNestedType()) {
            return old.typeId() == type.typeId()
                    && (type.isStructType()
                            || evolves(last(old).type(), last(type).type()))
                    && (!type.isMapType()
                            || samePaimonType(
                                    old.asMapType().keyType(), type.asMapType().keyType()));
        }
        return samePaimonType(old, type)
                || (old.typeId() != Type.TypeID.DATE
                        && !old.equals(type)
                        && type.isPrimitiveType()
                        && TypeUtil.isPromotionAllowed(old, type.asPrimitiveType()));
    }

    private boolean samePaimonType(Type old, Type type) {
        return from.paimonType("", old).equals(to.paimonType("", type));
    }

    private void checkFixed(NestedField old, @Nullable NestedField field, Types.StructType after) {
        String role = fixed.get(old.name());
        if (role == null) {
            return;
        }
        NestedField now = field == null ? after.field(old.fieldId()) : field;
        String change = null;
        if (now == null) {
            change = "was dropped or left out";
        } else if (field == null || !samePaimonType(old.type(), now.type())) {
            change = "changed from %s to %s".formatted(old.type(), now.type());
        } else if (role.equals("partition") && !old.name().equals(now.name())) {
            change = "was renamed to '%s'".formatted(now.name());
        }
        if (change != null) {
            throw new Refusal(
                    "Cannot follow the source's schema: column '%s' %s, and Paimon forbids that for a %s column. Nothing was written. Make a new target with --recreate, or undo the change."
                            .formatted(old.name(), change, role));
        }
    }

    /** New columns were added at the end, so moves are needed only if the kept ones are not the start of the order. */
    private void order(List<NestedField> kept, List<NestedField> wanted) {
        if (!wanted.subList(0, kept.size()).equals(kept)) {
            for (int i = 1; i < wanted.size(); i++) {
                changes.add(SchemaChange.updateColumnPosition(SchemaChange.Move.after(
                        wanted.get(i).name(), wanted.get(i - 1).name())));
            }
        }
    }

    private void rename(List<String> path, String name, String newName) {
        if (!name.equals(newName)) {
            changes.add(SchemaChange.renameColumn(array(with(path, name)), newName));
        }
    }

    /** A list's element or a map's value, which Paimon names as Iceberg does. */
    private static NestedField last(Type type) {
        List<NestedField> fields = type.asNestedType().fields();
        return fields.get(fields.size() - 1);
    }

    private static List<String> with(List<String> path, String name) {
        return Stream.concat(path.stream(), Stream.of(name)).toList();
    }

    private static String[] array(List<String> path) {
        return path.toArray(String[]::new);
    }
}
