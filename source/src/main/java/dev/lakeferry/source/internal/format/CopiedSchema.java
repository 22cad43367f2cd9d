package dev.lakeferry.source.internal.format;

import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.uuidType;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.DecimalType;
import org.apache.iceberg.types.Types.FixedType;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.TimestampType;
import org.apache.parquet.schema.ColumnOrder;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/**
 * Works out the schema of a file's copy, in which a reader finds by name what Iceberg finds in the file by field id.
 * Each method gives null for what only decoding can get right.
 */
final class CopiedSchema {
    private CopiedSchema() {}

    /**
     * The file's columns keep their order and their levels, and new ones come last.
     *
     * @param constants the ids of the fields whose values the file's partition gives
     */
    static @Nullable MessageType of(MessageType file, Schema wanted, Set<Integer> constants) {
        Set<Integer> ids = new HashSet<>();
        List<Type> columns = collectIds(file, ids) ? kept(file, wanted.asStruct()) : null;
        if (columns == null) {
            return null;
        }
        Set<Integer> kept = new HashSet<>();
        columns.forEach(column -> kept.add(column.getId().intValue()));
        for (NestedField column : wanted.columns()) {
            if (!kept.contains(column.fieldId())) {
                Set<Integer> own =
                        TypeUtil.indexById(new Schema(column).asStruct()).keySet();
                boolean allNull = column.isOptional()
                        && column.initialDefault() == null
                        && Collections.disjoint(own, ids)
                        && Collections.disjoint(own, constants);
                Type added = allNull ? added(column) : null;
                if (added == null) {
                    return null;
                }
                columns.add(added);
            }
        }
        return columns.isEmpty() ? null : new MessageType(file.getName(), columns);
    }

    /** Whether each field has an id of its own. The repeated group inside a list or a map is no field. */
    private static boolean collectIds(GroupType group, Set<Integer> ids) {
        for (Type field : group.getFields()) {
            boolean sound = field.isRepetition(Repetition.REPEATED)
                    ? field.getId() == null && !field.isPrimitive()
                    : field.getId() != null && ids.add(field.getId().intValue());
            if (!sound || (!field.isPrimitive() && !collectIds(field.asGroupType(), ids))) {
                return false;
            }
        }
        return true;
    }

    /** Those of the group's fields that are wanted. */
    private static @Nullable List<Type> kept(GroupType stored, org.apache.iceberg.types.Type.NestedType wanted) {
        List<Type> fields = new ArrayList<>();
        for (Type field : stored.getFields()) {
            if (field.isRepetition(Repetition.REPEATED)) {
                return null;
            }
            NestedField match = wanted.field(field.getId().intValue());
            if (match != null) {
                Type copy = kept(field, match);
                if (copy == null) {
                    return null;
                }
                fields.add(copy);
            }
        }
        return fields;
    }

    private static @Nullable Type kept(Type stored, NestedField wanted) {
        if (wanted.isRequired() && !stored.isRepetition(Repetition.REQUIRED)) {
            return null;
        } else if (stored.isPrimitive()) {
            PrimitiveType leaf = leaf(wanted, stored.getRepetition());
            return leaf != null && converts(stored.asPrimitiveType(), leaf) ? leaf : null;
        } else if (!wanted.type().isNestedType()
                || !Objects.equals(stored.getLogicalTypeAnnotation(), annotation(wanted))) {
            return null;
        }
        List<NestedField> children = wanted.type().asNestedType().fields();
        GroupType parent = stored.asGroupType();
        if (!wanted.type().isStructType()) {
            if (parent.getFieldCount() != 1
                    || !parent.getType(0).isRepetition(Repetition.REPEATED)
                    || !parent.getFieldName(0).equals(repeatedName(wanted))) {
                return null;
            }
            parent = parent.getType(0).asGroupType();
        }
        List<Type> fields = kept(parent, wanted.type().asNestedType());
        // A field that was added to a struct would need the levels of its neighbours.
        if (fields == null || fields.isEmpty() || fields.size() != children.size()) {
            return null;
        } else if (wanted.type().isStructType()) {
            return group(wanted, stored.getRepetition(), fields);
        }
        boolean inOrder = parent.getFieldCount() == children.size()
                && parent.getType(0).getId().intValue() == children.get(0).fieldId();
        return inOrder ? group(wanted, stored.getRepetition(), List.of(parent.withNewFields(fields))) : null;
    }

    private static @Nullable Type added(NestedField field) {
        Repetition repetition = field.isOptional() ? Repetition.OPTIONAL : Repetition.REQUIRED;
        if (!field.type().isNestedType()) {
            return leaf(field, repetition);
        }
        List<Type> fields = new ArrayList<>();
        for (NestedField child : field.type().asNestedType().fields()) {
            Type added = added(child);
            if (added == null) {
                return null;
            }
            fields.add(added);
        }
        if (fields.isEmpty()) {
            return null;
        }
        return group(
                field,
                repetition,
                field.type().isStructType()
                        ? fields
                        : List.of(new GroupType(Repetition.REPEATED, repeatedName(field), fields)));
    }

    private static GroupType group(NestedField field, Repetition repetition, List<Type> fields) {
        return Types.buildGroup(repetition)
                .as(annotation(field))
                .addFields(fields.toArray(Type[]::new))
                .id(field.fieldId())
                .named(field.name());
    }

    private static @Nullable LogicalTypeAnnotation annotation(NestedField nested) {
        return nested.type().isListType() ? listType() : nested.type().isMapType() ? mapType() : null;
    }

    private static String repeatedName(NestedField listOrMap) {
        return listOrMap.type().isListType() ? "list" : "key_value";
    }

    /** Only the types that Iceberg and Paimon store alike. A uuid is 16 bytes to Paimon. */
    private static @Nullable PrimitiveType leaf(NestedField field, Repetition repetition) {
        Types.PrimitiveBuilder<PrimitiveType> leaf =
                switch (field.type().typeId()) {
                    case BOOLEAN -> Types.primitive(BOOLEAN, repetition);
                    case INTEGER -> Types.primitive(INT32, repetition);
                    case LONG -> Types.primitive(INT64, repetition);
                    case FLOAT -> Types.primitive(FLOAT, repetition);
                    case DOUBLE -> Types.primitive(DOUBLE, repetition);
                    case DATE -> Types.primitive(INT32, repetition).as(dateType());
                    case TIMESTAMP ->
                        Types.primitive(INT64, repetition)
                                .as(timestampType(((TimestampType) field.type()).shouldAdjustToUTC(), TimeUnit.MICROS));
                    case STRING -> Types.primitive(BINARY, repetition).as(stringType());
                    case BINARY -> Types.primitive(BINARY, repetition);
                    case UUID -> fixed(16, repetition);
                    case FIXED -> fixed(((FixedType) field.type()).length(), repetition);
                    case DECIMAL -> decimal((DecimalType) field.type(), repetition);
                    default -> null;
                };
        return leaf == null ? null : leaf.id(field.fieldId()).named(field.name());
    }

    private static Types.PrimitiveBuilder<PrimitiveType> decimal(DecimalType type, Repetition repetition) {
        Types.PrimitiveBuilder<PrimitiveType> digits = type.precision() > 18
                ? fixed(TypeUtil.decimalRequiredBytes(type.precision()), repetition)
                : Types.primitive(type.precision() > 9 ? INT64 : INT32, repetition);
        return digits.as(decimalType(type.scale(), type.precision()));
    }

    private static Types.PrimitiveBuilder<PrimitiveType> fixed(int length, Repetition repetition) {
        return Types.primitive(FIXED_LEN_BYTE_ARRAY, repetition).length(length);
    }

    /** Whether the stored values mean the same under the copy's type, as they are or through a {@link PageWidener}. */
    private static boolean converts(PrimitiveType stored, PrimitiveType copy) {
        LogicalTypeAnnotation was = stored.getLogicalTypeAnnotation();
        LogicalTypeAnnotation now = copy.getLogicalTypeAnnotation();
        PrimitiveTypeName from = stored.getPrimitiveTypeName();
        PrimitiveTypeName to = copy.getPrimitiveTypeName();
        boolean same = !PageWidener.differ(stored, copy);
        if (!stored.columnOrder().equals(ColumnOrder.typeDefined())) {
            return false;
        } else if (now instanceof DecimalLogicalTypeAnnotation wide) {
            return was instanceof DecimalLogicalTypeAnnotation narrow
                    && narrow.getScale() == wide.getScale()
                    && narrow.getPrecision() <= wide.getPrecision()
                    && (from == INT32 || from == INT64 || (from == FIXED_LEN_BYTE_ARRAY && from == to))
                    && PageWidener.width(stored) <= PageWidener.width(copy);
        } else if (now != null) {
            return same && now.equals(was);
        }
        return switch (to) {
            case INT32, INT64 -> (same || from == INT32) && FlatType.isSigned(was);
            case DOUBLE -> (same || from == FLOAT) && was == null;
            default -> same && (was == null || was.equals(uuidType()));
        };
    }
}
