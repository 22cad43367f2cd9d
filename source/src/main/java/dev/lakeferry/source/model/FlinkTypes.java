package dev.lakeferry.source.model;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.internal.type.FlinkVariants;
import java.util.Arrays;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/** The Flink type of each Iceberg type. */
@Internal
public final class FlinkTypes {
    private FlinkTypes() {}

    /** The type of the schema's rows, with nullability and comments. */
    public static RowType rowType(Schema schema, TimeMapping time) {
        return row(schema.asStruct(), time, "");
    }

    /** The nullable Flink type for {@code type}. */
    public static LogicalType type(Type type, TimeMapping time) {
        return type(type, time, type.toString());
    }

    public static LogicalType type(Type type, TimeMapping time, String column) {
        return switch (type.typeId()) {
            case BOOLEAN -> new BooleanType();
            case INTEGER -> new IntType();
            case LONG -> new BigIntType();
            case FLOAT -> new FloatType();
            case DOUBLE -> new DoubleType();
            case DATE -> new DateType();
            case TIME -> time == TimeMapping.MILLIS ? new TimeType(3) : new BigIntType();
            case TIMESTAMP -> timestamp(((Types.TimestampType) type).shouldAdjustToUTC(), 6);
            case TIMESTAMP_NANO -> timestamp(((Types.TimestampNanoType) type).shouldAdjustToUTC(), 9);
            // An unknown column holds only nulls, and Flink has no serializer for its own NULL type.
            case STRING, UNKNOWN -> new VarCharType(VarCharType.MAX_LENGTH);
            case UUID -> new BinaryType(16);
            case FIXED -> new BinaryType(((Types.FixedType) type).length());
            case BINARY, GEOMETRY, GEOGRAPHY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
            case DECIMAL -> decimal((Types.DecimalType) type, column);
            case VARIANT -> variant(column);
            case STRUCT -> row(type.asStructType(), time, column + ".");
            case LIST -> new ArrayType(field(type.asListType().fields().get(0), time, column + "."));
            case MAP ->
                new MapType(
                        field(type.asMapType().fields().get(0), time, column + "."),
                        field(type.asMapType().fields().get(1), time, column + "."));
        };
    }

    private static RowType row(StructType struct, TimeMapping time, String prefix) {
        return new RowType(struct.fields().stream()
                .map(field -> new RowType.RowField(field.name(), field(field, time, prefix), field.doc()))
                .toList());
    }

    private static LogicalType field(NestedField field, TimeMapping time, String prefix) {
        if (field.name().isBlank()) {
            throw new ColumnException(prefix + field.name(), "Flink allows no blank name", "Rename the column.");
        }
        return type(field.type(), time, prefix + field.name()).copy(field.isOptional());
    }

    private static LogicalType timestamp(boolean instant, int precision) {
        return instant ? new LocalZonedTimestampType(precision) : new TimestampType(precision);
    }

    private static LogicalType decimal(Types.DecimalType type, String column) {
        if (type.precision() < 1 || type.scale() < 0 || type.scale() > type.precision()) {
            throw new ColumnException(column, "Flink's DECIMAL cannot hold " + type);
        }
        return new DecimalType(type.precision(), type.scale());
    }

    private static LogicalType variant(String column) {
        if (Arrays.stream(LogicalTypeRoot.values())
                .noneMatch(root -> root.name().equals("VARIANT"))) {
            throw new ColumnException(
                    column,
                    "this Flink has no VARIANT type",
                    "Use Flink 2.1 or later, or leave the column out with select(...) or --columns.");
        }
        return FlinkVariants.type();
    }
}
