package dev.lakeferry.sink.internal.row;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getLength;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** Gives the Paimon type that holds every value of a Flink type. Nullability and field comments carry over. */
@Internal
public final class PaimonTypes {
    private int nextId;

    private PaimonTypes() {}

    /** Field ids count from 0, depth first. */
    public static RowType rowType(org.apache.flink.table.types.logical.RowType type) {
        return new PaimonTypes().row("", type);
    }

    /** The type of one column, whose name serves only in errors. */
    public static DataType dataType(String column, LogicalType type) {
        return new PaimonTypes().convert(column, type);
    }

    private DataType convert(String column, LogicalType type) {
        List<LogicalType> children = type.getChildren();
        DataType converted =
                switch (type.getTypeRoot()) {
                    case BOOLEAN -> DataTypes.BOOLEAN();
                    case TINYINT -> DataTypes.TINYINT();
                    case SMALLINT -> DataTypes.SMALLINT();
                    case INTEGER -> DataTypes.INT();
                    case BIGINT -> DataTypes.BIGINT();
                    case FLOAT -> DataTypes.FLOAT();
                    case DOUBLE -> DataTypes.DOUBLE();
                    case DECIMAL -> DataTypes.DECIMAL(getPrecision(type), getScale(type));
                    case CHAR -> DataTypes.CHAR(getLength(type));
                    case VARCHAR -> DataTypes.VARCHAR(getLength(type));
                    case BINARY -> DataTypes.BINARY(getLength(type));
                    case VARBINARY -> DataTypes.VARBINARY(getLength(type));
                    case DATE -> DataTypes.DATE();
                    case TIME_WITHOUT_TIME_ZONE -> DataTypes.TIME(getPrecision(type));
                    case TIMESTAMP_WITHOUT_TIME_ZONE -> DataTypes.TIMESTAMP(getPrecision(type));
                    case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(getPrecision(type));
                    case ARRAY -> DataTypes.ARRAY(convert(column + ".element", children.get(0)));
                    case MULTISET -> DataTypes.MULTISET(convert(column + ".element", children.get(0)));
                    case MAP ->
                        DataTypes.MAP(
                                convert(column + ".key", children.get(0)), convert(column + ".value", children.get(1)));
                    case ROW -> row(column + ".", (org.apache.flink.table.types.logical.RowType) type);
                    default -> variant(column, type);
                };
        return converted.copy(type.isNullable());
    }

    private RowType row(String prefix, org.apache.flink.table.types.logical.RowType type) {
        List<DataField> fields = new ArrayList<>();
        for (RowField field : type.getFields()) {
            int id = nextId++;
            DataType converted = convert(prefix + field.getName(), field.getType());
            fields.add(new DataField(
                    id, field.getName(), converted, field.getDescription().orElse(null)));
        }
        return new RowType(fields);
    }

    /** Compared by name, because Flink 1.20 has no such constant. */
    private static DataType variant(String column, LogicalType type) {
        if (!type.getTypeRoot().name().equals("VARIANT")) {
            throw new IllegalArgumentException(
                    "Cannot write column '%s': Paimon has no type for %s. Cast it, or leave it out."
                            .formatted(column, type.asSummaryString()));
        }
        return DataTypes.VARIANT();
    }
}
