package dev.lakeferry.sink.internal.parquet;

import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.jspecify.annotations.Nullable;

/** How a value that Parquet stores as a number is taken from a row, and how many bytes it has there. */
enum NumberKind {
    BOOLEAN(1),
    BYTE(4),
    SHORT(4),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8),
    INT_DECIMAL(4),
    LONG_DECIMAL(8),
    MILLIS(8),
    MICROS(8);

    final int width;

    NumberKind(int width) {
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
