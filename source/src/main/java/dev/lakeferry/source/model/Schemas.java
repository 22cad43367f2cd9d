package dev.lakeferry.source.model;

import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Changes the fields of an Iceberg schema, at any depth, and keeps their ids. */
@Internal
public final class Schemas {
    private Schemas() {}

    /** Makes optional each field of a struct that {@code required} does not name by id. */
    public static Schema optionalUnless(Schema schema, IntPredicate required) {
        return map(schema, field -> required.test(field.fieldId()) ? field : field.asOptional());
    }

    /** Gives the fields with these ids their new names. */
    public static Schema renamed(Schema schema, Map<Integer, String> names) {
        return map(
                schema,
                field -> NestedField.from(field)
                        .withName(names.getOrDefault(field.fieldId(), field.name()))
                        .build());
    }

    private static Schema map(Schema schema, UnaryOperator<NestedField> change) {
        return new Schema(map(schema.asStruct(), change).asStructType().fields());
    }

    private static Type map(Type type, UnaryOperator<NestedField> change) {
        if (type instanceof Types.StructType struct) {
            return Types.StructType.of(struct.fields().stream()
                    .map(field -> NestedField.from(field)
                            .ofType(map(field.type(), change))
                            .build())
                    .map(change)
                    .toList());
        }
        if (type instanceof Types.ListType list) {
            Type element = map(list.elementType(), change);
            return list.isElementOptional()
                    ? Types.ListType.ofOptional(list.elementId(), element)
                    : Types.ListType.ofRequired(list.elementId(), element);
        }
        if (type instanceof Types.MapType map) {
            Type key = map(map.keyType(), change);
            Type value = map(map.valueType(), change);
            return map.isValueOptional()
                    ? Types.MapType.ofOptional(map.keyId(), map.valueId(), key, value)
                    : Types.MapType.ofRequired(map.keyId(), map.valueId(), key, value);
        }
        return type;
    }
}
