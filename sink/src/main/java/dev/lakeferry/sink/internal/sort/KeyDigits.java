package dev.lakeferry.sink.internal.sort;

import java.math.BigInteger;
import java.util.function.ToLongFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DecimalType;

/**
 * Reads one key column as digits of 64 bits, for {@link RadixSorter}. Of two values, the one with the lower unsigned
 * digit is the lower. If the digits are equal, {@link #after} says what tells them apart.
 */
interface KeyDigits {
    /** The bytes of a string in one digit. The last byte says how many are left, up to one more than these. */
    int STRING_BYTES = 7;

    enum Next {
        /** This column's next digit. */
        DIGIT,
        /** The values are equal. */
        COLUMN,
        /** Only Paimon's comparator can. */
        COMPARATOR
    }

    long digit(BinaryRow key, int depth);

    Next after(long digit);

    static KeyDigits of(DataType type, int at) {
        if (type.isNullable()) {
            return number(key -> 0, Next.COMPARATOR);
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> number(key -> key.getBoolean(at) ? 1 : 0, Next.COLUMN);
            case TINYINT -> number(key -> key.getByte(at), Next.COLUMN);
            case SMALLINT -> number(key -> key.getShort(at), Next.COLUMN);
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> number(key -> key.getInt(at), Next.COLUMN);
            case BIGINT -> number(key -> key.getLong(at), Next.COLUMN);
            case DECIMAL -> decimal((DecimalType) type, at);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                int precision = DataTypeChecks.getPrecision(type);
                yield number(
                        key -> key.getTimestamp(at, precision).getMillisecond(),
                        Timestamp.isCompact(precision) ? Next.COLUMN : Next.COMPARATOR);
            }
            // A binary row lays out bytes as it does text.
            case CHAR, VARCHAR, BINARY, VARBINARY -> string(at);
            default -> number(key -> 0, Next.COMPARATOR);
        };
    }

    private static KeyDigits decimal(DecimalType type, int at) {
        int precision = type.getPrecision();
        int scale = type.getScale();
        if (Decimal.isCompact(precision)) {
            return number(key -> key.getLong(at), Next.COLUMN);
        }
        return number(
                key -> {
                    BigInteger unscaled =
                            key.getDecimal(at, precision, scale).toBigDecimal().unscaledValue();
                    return unscaled.bitLength() < Long.SIZE
                            ? unscaled.longValue()
                            : unscaled.signum() < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
                },
                Next.COMPARATOR);
    }

    private static KeyDigits number(ToLongFunction<BinaryRow> signed, Next next) {
        return new KeyDigits() {
            @Override
            public long digit(BinaryRow key, int depth) {
                return signed.applyAsLong(key) ^ Long.MIN_VALUE;
            }

            @Override
            public Next after(long digit) {
                return next;
            }
        };
    }

    private static KeyDigits string(int at) {
        return new KeyDigits() {
            @Override
            public long digit(BinaryRow key, int depth) {
                BinaryString value = key.getString(at);
                int from = depth * STRING_BYTES;
                int left = value.getSizeInBytes() - from;
                long digit = Math.min(left, STRING_BYTES + 1);
                for (int i = 0; i < Math.min(left, STRING_BYTES); i++) {
                    digit |= (value.byteAt(from + i) & 0xFFL) << (Byte.SIZE * (STRING_BYTES - i));
                }
                return digit;
            }

            @Override
            public Next after(long digit) {
                return (digit & 0xFF) > STRING_BYTES ? Next.DIGIT : Next.COLUMN;
            }
        };
    }
}
