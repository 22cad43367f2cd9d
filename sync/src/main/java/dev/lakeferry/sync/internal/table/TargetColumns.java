package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What other jobs have done to a target's columns. A schema in which {@link MirroredColumns} changed is a sync's own, and any
 * other is foreign. Comments, order and wider types do no harm.
 *
 * @param own the latest schema that a sync made or accepted
 * @param foreignChange a clause such as "dropped column 'a'"; null if no harm was done
 * @param risky whether any schema since the position, even one that was undone, lets a compaction alter rows
 */
record TargetColumns(TableSchema own, @Nullable String foreignChange, boolean risky) {

    static TargetColumns since(FileStoreTable table, long positionSchema, TableSchema latest) {
        if (latest.id() == positionSchema) {
            return new TargetColumns(latest, null, false);
        }
        SchemaManager schemas = table.schemaManager();
        boolean risky = false;
        TableSchema first = schemas.schema(positionSchema);
        TableSchema own = first;
        TableSchema previous = first;
        String change = null;
        for (long id : new TreeSet<>(schemas.listAllIds())
                .subSet(positionSchema, false, Math.max(positionSchema, latest.id()), true)) {
            TableSchema next = schemas.schema(id);
            if (MirroredColumns.changed(previous, next)) {
                change = change == null ? difference("", own.logicalRowType(), previous.logicalRowType()) : change;
                own = next;
            }
            risky |= ExactOptions.inexact(next.options()).isPresent()
                    || difference("", own.logicalRowType(), next.logicalRowType()) != null;
            previous = next;
        }
        change = change == null ? difference("", own.logicalRowType(), latest.logicalRowType()) : change;

        return new TargetColumns(own, change == null ? layoutChange(table, first, latest) : change, risky);
    }

    /** A change of options that the table's files were not written for. */
    private static @Nullable String layoutChange(FileStoreTable table, TableSchema then, TableSchema now) {
        boolean vectors = CoreOptions.fromMap(now.options()).deletionVectorsEnabled();
        // With no key, files that have no vectors are right either way.
        if ((!now.primaryKeys().isEmpty() || !vectors)
                && vectors != CoreOptions.fromMap(then.options()).deletionVectorsEnabled()) {
            return "set 'deletion-vectors.enabled' to " + vectors;
        }
        return then.numBuckets() == now.numBuckets()
                        || table.store().newScan().readSimpleEntries().stream()
                                .allMatch(file -> file.totalBuckets() == now.numBuckets())
                ? null
                : "changed 'bucket' from %s to %s".formatted(then.numBuckets(), now.numBuckets());
    }

    /**
     * The latest schema's columns in Iceberg's terms, for a {@link ColumnDiff} that leads back to the mirrored ones. A column
     * that is not as a sync left it gets an id of its own, so it is dropped.
     */
    static MirroredColumns asTheyAre(TableSchema own, TableSchema latest) {
        MirroredColumns mirrored = requireNonNull(MirroredColumns.of(own));
        Map<Integer, DataField> ownFields = own.idToFieldMap();
        List<Types.NestedField> columns = new ArrayList<>();
        for (DataField field : latest.fields()) {
            DataField was = ownFields.get(field.id());
            columns.add(
                    was != null && was.type().equals(field.type())
                            ? Types.NestedField.from(MirroredColumns.field(
                                            mirrored.schema().asStruct(), was.name()))
                                    .withName(field.name())
                                    .build()
                            : Types.NestedField.optional(
                                    mirrored.schema().highestFieldId() + 1 + field.id(),
                                    field.name(),
                                    Types.StringType.get()));
        }
        return new MirroredColumns(
                mirrored.tableUuid(),
                new Schema(columns),
                mirrored.time(),
                mirrored.variantAsBytes(),
                mirrored.derived());
    }

    /** Paimon casts old values to a column's new type as it reads them. */
    private static boolean keepsValues(DataType before, DataType after) {
        if (before instanceof DecimalType was && after instanceof DecimalType now) {
            return was.getScale() == now.getScale() && was.getPrecision() <= now.getPrecision();
        }
        return before.nullable().equals(after.nullable())
                || (before.is(DataTypeRoot.INTEGER) && after.is(DataTypeRoot.BIGINT))
                || (before.is(DataTypeRoot.FLOAT) && after.is(DataTypeRoot.DOUBLE));
    }

    /** Paimon reads a file's columns by field id, so a name must stay with its id. */
    private static @Nullable String difference(String path, DataType before, DataType after) {
        if (before instanceof ArrayType was && after instanceof ArrayType now) {
            return difference(path, was.getElementType(), now.getElementType());
        }
        if (before instanceof MapType was && after instanceof MapType now) {
            return difference(path, was.getValueType(), now.getValueType());
        }
        if (!(before instanceof RowType was && after instanceof RowType now)) {
            return keepsValues(before, after)
                    ? null
                    : "changed column '%s' from %s to %s".formatted(path, before, after);
        }
        String prefix = path.isEmpty() ? "" : path + ".";
        for (DataField field : was.getFields()) {
            String name = prefix + field.name();
            if (!now.containsField(field.id())) {
                return "dropped column '%s'%s"
                        .formatted(name, now.containsField(field.name()) ? " and added another of that name" : "");
            }
            DataField kept = now.getField(field.id());
            String change = kept.name().equals(field.name())
                    ? difference(name, field.type(), kept.type())
                    : "renamed column '%s' to '%s'".formatted(name, kept.name());
            if (change != null) {
                return change;
            }
        }
        return now.getFields().stream()
                .filter(field -> !was.containsField(field.id()))
                .map(field -> "added column '%s'".formatted(prefix + field.name()))
                .findFirst()
                .orElse(null);
    }
}
