package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.SchemaFiles;
import dev.lakeferry.sink.engine.TableAccess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/** Brings a target's schema to the source's columns. Each step can be repeated, so a crash between them is harmless. */
@Internal
public final class TargetSchema {
    private TargetSchema() {}

    /** Alters the target if its columns are not these, and returns its schema after that. */
    public static TableSchema follow(
            TableAccess access, FileStoreTable table, TargetState state, MirroredColumns wanted, Table source)
            throws IOException {
        TableSchema schema = state.schema();
        for (List<SchemaChange> changes :
                List.of(repairs(state), changes(access, state, wanted), TableComment.changes(source, schema))) {
            if (!changes.isEmpty()) {
                access.alter(changes);
                schema = SchemaFiles.latest(table);
            }
        }
        checkFit(access, wanted, schema);
        // A REST catalog takes only schema changes, and none of them moves a nested field.
        return table.catalogEnvironment().supportsVersionManagement() ? schema : orderNested(table, schema, wanted);
    }

    /** What undoes another job's changes to the columns. Their values are lost, so only a resync gets this far. */
    static List<SchemaChange> repairs(TargetState state) {
        return state.foreignColumns() == null
                ? List.of()
                : new ColumnDiff(
                                TargetColumns.asTheyAre(state.ownSchema(), state.schema()),
                                requireNonNull(MirroredColumns.of(state.ownSchema())),
                                fixedColumns(state.schema()))
                        .changes();
    }

    /** What leads from the mirrored columns to these. It refuses a change that Paimon cannot make. */
    static List<SchemaChange> changes(TableAccess access, TargetState state, MirroredColumns wanted) {
        MirroredColumns present = MirroredColumns.of(state.ownSchema());
        List<SchemaChange> changes = new ArrayList<>();
        if (present == null) {
            checkFit(access, wanted, state.schema());
        } else if (!present.toOptions().equals(wanted.toOptions())) {
            checkFit(access, present, state.ownSchema());
            changes.addAll(new ColumnDiff(present, wanted, fixedColumns(state.ownSchema())).changes());
        }
        wanted.toOptions().forEach((key, value) -> {
            if (!value.equals(state.schema().options().get(key))) {
                changes.add(SchemaChange.setOption(key, value));
            }
        });
        return changes;
    }

    /** Refuses a target whose columns are not the source's. */
    static void checkFit(TableAccess access, MirroredColumns columns, TableSchema schema) {
        try {
            var unused = new RowRouter(columns.flinkType(), schema);
        } catch (IllegalArgumentException e) {
            throw new Refusal(
                    "Cannot mirror into %s: its columns are not the source's, so sync into a new target. %s"
                            .formatted(access, e.getMessage()),
                    e);
        }
    }

    private static Map<String, String> fixedColumns(TableSchema schema) {
        Map<String, String> fixed = new HashMap<>();
        schema.bucketKeys().forEach(name -> fixed.put(name, "bucket key"));
        schema.primaryKeys().forEach(name -> fixed.put(name, "key"));
        schema.partitionKeys().forEach(name -> fixed.put(name, "partition"));
        return fixed;
    }

    private static TableSchema orderNested(FileStoreTable table, TableSchema schema, MirroredColumns wanted)
            throws IOException {
        List<DataField> fields = schema.fields().stream()
                .map(field -> ordered(field, wanted.schema().asStruct()))
                .toList();
        if (fields.equals(schema.fields())) {
            return schema;
        }
        var next = new TableSchema(
                schema.id() + 1,
                fields,
                schema.highestFieldId(),
                schema.partitionKeys(),
                schema.primaryKeys(),
                schema.options(),
                schema.comment());
        try {
            if (table.schemaManager().commit(next)) {
                return next;
            }
        } catch (Exception e) {
            throw new IOException("Cannot reorder the nested columns of " + table.name(), e);
        }
        throw new IOException("Cannot alter %s: another job altered it at the same time.".formatted(table.name()));
    }

    private static DataField ordered(DataField field, Types.StructType parent) {
        Types.NestedField model = parent.field(field.name());
        return model == null ? field : field.newType(ordered(field.type(), model.type()));
    }

    private static DataType ordered(DataType type, Type model) {
        if (type instanceof ArrayType array) {
            return array.newElementType(
                    ordered(array.getElementType(), model.asListType().elementType()));
        }
        if (type instanceof MapType map) {
            return map.newKeyValueType(
                    map.getKeyType(),
                    ordered(map.getValueType(), model.asMapType().valueType()));
        }
        if (type instanceof RowType row) {
            List<String> names = model.asStructType().fields().stream()
                    .map(Types.NestedField::name)
                    .toList();
            return new RowType(
                    row.isNullable(),
                    row.getFields().stream()
                            .sorted(Comparator.comparingInt(field -> names.indexOf(field.name())))
                            .map(field -> ordered(field, model.asStructType()))
                            .toList());
        }
        return type;
    }
}
