package dev.lakeferry.source.internal.format;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Gives field ids to a Parquet schema that has none. Its shape stays as it is, since pages are found by their path. */
final class ParquetIds {
    private ParquetIds() {}

    /**
     * With no name mapping, Iceberg takes a file's nth column for field n. It then finds no field inside a struct, and
     * reads nulls; here they are matched by name, so that their values are not lost.
     */
    static MessageType withIds(MessageType file, Projection projection) {
        if (!fieldsById(file).isEmpty()) {
            return file;
        }
        MappedFields mapping = projection.names().asMappedFields();
        List<Type> columns = new ArrayList<>();
        for (Type column : file.getFields()) {
            MappedField mapped = projection.nameMapping() == null
                    ? mapping.field(columns.size() + 1)
                    : named(mapping, column.getName());
            columns.add(field(column, mapped));
        }
        return new MessageType(file.getName(), columns);
    }

    static Map<Integer, Type> fieldsById(GroupType group) {
        Map<Integer, Type> fields = new HashMap<>();
        for (Type field : group.getFields()) {
            if (!field.isPrimitive()) {
                fieldsById(field.asGroupType()).forEach(fields::putIfAbsent);
            }
            if (field.getId() != null) {
                fields.put(field.getId().intValue(), field);
            }
        }
        return fields;
    }

    private static Type field(Type stored, @Nullable MappedField mapped) {
        if (mapped == null || mapped.id() == null) {
            return stored;
        }
        return inside(stored, ParquetNesting.isRepeated(stored) ? child(mapped, "element") : mapped)
                .withId(mapped.id());
    }

    private static Type inside(Type stored, @Nullable MappedField mapped) {
        if (mapped == null || !(stored instanceof GroupType group)) {
            return stored;
        } else if (ParquetNesting.isList(group)) {
            Type repeated = group.getType(0);
            MappedField element = child(mapped, "element");
            return group.withNewFields(
                    ParquetNesting.hasTwoLevels(group)
                            ? inside(repeated, element)
                            : repeated.asGroupType()
                                    .withNewFields(field(repeated.asGroupType().getType(0), element)));
        } else if (ParquetNesting.isMap(group)) {
            GroupType entries = group.getType(0).asGroupType();
            return group.withNewFields(entries.withNewFields(
                    field(entries.getType(0), child(mapped, "key")),
                    field(entries.getType(1), child(mapped, "value"))));
        }
        return group.withNewFields(group.getFields().stream()
                .map(field -> field(field, child(mapped, field.getName())))
                .toList());
    }

    private static @Nullable MappedField child(MappedField parent, String name) {
        return named(parent.nestedMapping(), name);
    }

    private static @Nullable MappedField named(@Nullable MappedFields fields, String name) {
        Integer id = fields == null ? null : fields.id(name);
        return fields == null || id == null ? null : fields.field(id);
    }
}
