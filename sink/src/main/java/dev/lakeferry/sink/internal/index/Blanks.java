package dev.lakeferry.sink.internal.index;

import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** With cross-partition upsert, Paimon takes no null in a NOT NULL column even from a delete. These values stand in. */
final class Blanks {
    private Blanks() {}

    /** Null if the type allows that, and otherwise its zero or empty value. */
    static @Nullable Object of(DataType type) {
        if (type.isNullable()) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> false;
            case TINYINT -> (byte) 0;
            case SMALLINT -> (short) 0;
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> 0;
            case BIGINT -> 0L;
            case FLOAT -> 0f;
            case DOUBLE -> 0d;
            case DECIMAL -> Decimal.zero(((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
            case CHAR, VARCHAR -> BinaryString.EMPTY_UTF8;
            case BINARY, VARBINARY -> new byte[0];
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> Timestamp.fromEpochMillis(0);
            case VARIANT -> GenericVariant.fromJson("null");
            case ARRAY -> new GenericArray(new Object[0]);
            case MAP, MULTISET -> new GenericMap(Map.of());
            case ROW ->
                GenericRow.of(((RowType) type)
                        .getFieldTypes().stream().map(Blanks::of).toArray());
            default -> null;
        };
    }
}
