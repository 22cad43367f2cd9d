package dev.lakeferry.sink.internal.parquet;

import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.jspecify.annotations.Nullable;

/** How a value that Parquet stores as a number is taken from a row, and its bytes in a page and in a binary row. */
enum NumberKind {
    BOOLEAN(1, 1),
    BYTE(4, 1),
    SHORT(4, 2),
    INT(4, 4),
    LONG(8, 8),
    FLOAT(4, 4),
    DOUBLE(8, 8),
    INT_DECIMAL(4, 8),
    LONG_DECIMAL(8, 8),
    MILLIS(8, 8),
    MICROS(8, 8);

    final int width;
    final int slotWidth;

    NumberKind(int width, int slotWidth) {
        this.slotWidth = slotWidth;
        this.width = width;
    }

    static @Nullable NumberKind of(DataType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> BOOLEAN;
            case TINYINT -> BYTE;
            case SMALLINT -> SHORT;
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> INT;
            case BIGINT -> LONG;
            case FLOAT -> FLOAT;
            case DOUBLE -> DOUBLE;
            case DECIMAL -> {
                int precision = DataTypeChecks.getPrecision(type);
                yield precision <= 9 ? INT_DECIMAL : precision <= 18 ? LONG_DECIMAL : null;
            }
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                int precision = DataTypeChecks.getPrecision(type);
                yield precision <= 3 ? MILLIS : precision <= 6 ? MICROS : null;
            }
            default -> null;
        };
    }
}
