package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;

/**
 * Decides whether a step must load the whole table anew. That is so when a change to the source's columns or name mapping
 * alters what its old rows read as, in a way that Paimon's schema evolution does not.
 */
@Internal
public final class ReloadRule {
    private ReloadRule() {}

    /**
     * It judges from the position's schema, not from the last change: a run may have altered the target and then died.
     *
     * @param then the target's schema at the position
     * @param now the target's schema, altered to the source's columns
     */
    public static boolean changed(
            Table source, SyncDefinition definition, Position position, TableSchema then, TableSchema now) {
        MirroredColumns before = requireNonNull(MirroredColumns.of(then));
        MirroredColumns after = requireNonNull(MirroredColumns.of(now));
        String mapping = Position.nameMappingOf(source);
        if (new ColumnDiff(before, after, Map.of()).changesOldRows()
                || (position.unmappedFiles() && !before.schema().sameSchema(after.schema()))
                || !position.filterColumns().equals(definition.filterColumns(source.schema()))
                || !mapping.equals(Objects.requireNonNullElse(position.nameMapping(), mapping))) {
            return true;
        }
        Map<Integer, DataField> oldFields = before.paimonFields(then);
        // Paimon starts a field of a new id empty. The source does not, if its old files can hold that column.
        return after.paimonFields(now).entrySet().stream().anyMatch(field -> {
            DataField old = oldFields.get(field.getKey());
            return old == null
                    ? (!mapping.isEmpty() || field.getKey() <= position.lastColumnId())
                    : old.id() != field.getValue().id();
        });
    }

    /** Whether the target has the source's columns, and its rows are right for them. */
    public static boolean fit(Table source, SyncDefinition definition, FileStoreTable target, TargetState state) {
        Position position = state.position();
        MirroredColumns present = MirroredColumns.of(state.schema());
        if (position == null
                || present == null
                || state.foreignColumns() != null
                || !present.match(source, definition)) {
            return false;
        }
        TableSchema then = position.schemaId() == state.schema().id()
                ? state.schema()
                : target.schemaManager().schema(position.schemaId());
        return !MirroredColumns.changed(then, state.schema())
                && !changed(source, definition, position, then, state.schema());
    }
}
