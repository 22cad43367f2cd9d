package dev.lakeferry.source.internal.format;

import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.Type;

/** Knows a Parquet list or map in each of the forms that the format's rules for older writers allow. */
final class ParquetNesting {
    private ParquetNesting() {}

    static boolean isList(Type type) {
        return type.getLogicalTypeAnnotation() instanceof ListLogicalTypeAnnotation && hasOneRepeatedField(type);
    }

    /** Some writers put the annotation of the entries on the map itself. */
    static boolean isMap(Type type) {
        LogicalTypeAnnotation annotation = type.getLogicalTypeAnnotation();
        return (annotation instanceof MapLogicalTypeAnnotation || annotation instanceof MapKeyValueTypeAnnotation)
                && hasOneRepeatedField(type)
                && type.asGroupType().getType(0) instanceof GroupType entries
                && entries.getFieldCount() == 2;
    }

    /** Whether the list's repeated field is itself the element, and not a wrapper around it. */
    static boolean hasTwoLevels(GroupType list) {
        return !(list.getType(0) instanceof GroupType repeated)
                || repeated.getFieldCount() != 1
                || isRepeated(repeated.getType(0))
                || repeated.getName().equals("array")
                || repeated.getName().equals(list.getName() + "_tuple");
    }

    /** Outside a list or a map, such a field is a list of its own values. */
    static boolean isRepeated(Type type) {
        return type.isRepetition(Type.Repetition.REPEATED);
    }

    private static boolean hasOneRepeatedField(Type type) {
        return type instanceof GroupType group && group.getFieldCount() == 1 && isRepeated(group.getType(0));
    }
}
