package dev.lakeferry.source.internal.format;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.orc.ORCSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.orc.TypeDescription;
import org.apache.orc.TypeDescription.Category;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the columns of an ORC file with the table's fields. Each is read in the type that it is stored in, and {@code
 * FlinkValues} makes the table's type of it: ORC's own conversions give null for a value that does not fit.
 */
final class OrcColumns {
    private static final String ID_ATTRIBUTE = "iceberg.id";

    private final TypeDescription schema;
    private final Map<Integer, Type> storedTypes = new HashMap<>();

    OrcColumns(TypeDescription file, Projection projection) {
        this.schema = file.clone();
        if (byId().isEmpty()) {
            assignIds(schema, projection.names().asMappedFields());
        }
    }

    /** The file's schema, with field ids. */
    TypeDescription schema() {
        return schema;
    }

    Map<Integer, TypeDescription> byId() {
        Map<Integer, TypeDescription> columns = new HashMap<>();
        for (int i = 1; i <= schema.getMaximumId(); i++) {
            TypeDescription column = schema.findSubtype(i);
            if (column.getAttributeValue(ID_ATTRIBUTE) != null) {
                columns.put(ORCSchemaUtil.fieldId(column), column);
            }
        }
        return columns;
    }

    /** Refuses a field whose column cannot hold its type, and notes the types of the others. */
    void pair(Types.StructType struct, FieldBinding binding) {
        pairFields(schema, struct, binding);
    }

    /** The type that a paired field which is not nested is stored in. */
    Type storedType(NestedField field) {
        return storedTypes.getOrDefault(field.fieldId(), field.type());
    }

    private void pairFields(TypeDescription stored, Types.StructType struct, FieldBinding binding) {
        for (TypeDescription child : stored.getChildren()) {
            NestedField field =
                    child.getAttributeValue(ID_ATTRIBUTE) == null ? null : struct.field(ORCSchemaUtil.fieldId(child));
            // Inside a struct, a column is read even where the partition gives its value.
            if (field != null && binding.isInFile(field) && (stored.getId() > 0 || binding.isStored(field))) {
                pair(child, field, binding);
            }
        }
    }

    private void pair(TypeDescription stored, NestedField field, FieldBinding binding) {
        Type type = field.type();
        Category category = stored.getCategory();
        if (category == Category.STRUCT && type instanceof Types.StructType struct) {
            pairFields(stored, struct, binding);
        } else if ((category == Category.LIST && type.isListType()) || (category == Category.MAP && type.isMapType())) {
            List<NestedField> parts = type.asNestedType().fields();
            for (int i = 0; i < parts.size(); i++) {
                // These go by position, so a name mapping may leave them out.
                TypeDescription part = stored.getChildren().get(i);
                part.setAttribute(ID_ATTRIBUTE, Integer.toString(parts.get(i).fieldId()));
                pair(part, parts.get(i), binding);
            }
        } else if (category != Category.STRUCT || !type.isVariantType()) {
            Type.PrimitiveType storedType = typeOf(stored);
            if (storedType == null || !canHold(type, storedType)) {
                throw binding.storedAs(field, "ORC's " + stored);
            }
            storedTypes.put(field.fieldId(), storedType);
        }
    }

    private static Type.@Nullable PrimitiveType typeOf(TypeDescription stored) {
        return switch (stored.getCategory()) {
            case BOOLEAN -> Types.BooleanType.get();
            case BYTE, SHORT, INT -> Types.IntegerType.get();
            case LONG -> Types.LongType.get();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case DECIMAL -> Types.DecimalType.of(stored.getPrecision(), stored.getScale());
            case DATE -> Types.DateType.get();
            case TIMESTAMP -> Types.TimestampType.withoutZone();
            case TIMESTAMP_INSTANT -> Types.TimestampType.withZone();
            case STRING, CHAR, VARCHAR -> Types.StringType.get();
            case BINARY -> Types.BinaryType.get();
            case STRUCT, LIST, MAP, UNION -> null;
        };
    }

    private static boolean canHold(Type type, Type stored) {
        TypeID from = stored.typeId();
        return switch (type.typeId()) {
            case LONG -> from == TypeID.INTEGER || from == TypeID.LONG;
            case DOUBLE -> from == TypeID.FLOAT || from == TypeID.DOUBLE;
            case TIME -> from == TypeID.LONG;
            // ORC's plain timestamp is a wall clock's, so it gives no instant.
            case TIMESTAMP, TIMESTAMP_NANO ->
                from == TypeID.TIMESTAMP ? hasZone(type) == hasZone(stored) : from == TypeID.DATE && !hasZone(type);
            case STRING, UUID, FIXED, BINARY, GEOMETRY, GEOGRAPHY -> from == TypeID.STRING || from == TypeID.BINARY;
            default -> from == type.typeId();
        };
    }

    private static boolean hasZone(Type timestamp) {
        return timestamp.equals(Types.TimestampType.withZone()) || timestamp.equals(Types.TimestampNanoType.withZone());
    }

    private static void assignIds(TypeDescription type, @Nullable MappedFields mapping) {
        List<String> names =
                switch (type.getCategory()) {
                    case STRUCT -> type.getFieldNames();
                    case LIST -> List.of("element");
                    case MAP -> List.of("key", "value");
                    default -> List.of();
                };
        for (int i = 0; mapping != null && i < names.size(); i++) {
            Integer id = mapping.id(names.get(i));
            if (id != null) {
                TypeDescription child = type.getChildren().get(i);
                child.setAttribute(ID_ATTRIBUTE, id.toString());
                assignIds(child, mapping.field(id).nestedMapping());
            }
        }
    }
}
