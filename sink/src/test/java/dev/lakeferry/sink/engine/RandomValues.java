package dev.lakeferry.sink.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;

/** Columns of Paimon values that lean on the edges of a sort and of an encoder. */
final class RandomValues {
    static final List<DataType> FLAT = List.of(
            DataTypes.BOOLEAN(),
            DataTypes.TINYINT(),
            DataTypes.SMALLINT(),
            DataTypes.INT(),
            DataTypes.BIGINT(),
            DataTypes.FLOAT(),
            DataTypes.DOUBLE(),
            DataTypes.DATE(),
            DataTypes.TIME(3),
            DataTypes.DECIMAL(9, 2),
            DataTypes.DECIMAL(10, 0),
            DataTypes.DECIMAL(18, 18),
            DataTypes.DECIMAL(19, 1),
            DataTypes.DECIMAL(38, 10),
            DataTypes.TIMESTAMP(3),
            DataTypes.TIMESTAMP(6),
            DataTypes.TIMESTAMP(9),
            DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(0),
            DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(4),
            DataTypes.CHAR(5),
            DataTypes.STRING(),
            DataTypes.BINARY(3),
            DataTypes.BYTES());
    static final List<DataType> NESTED = List.of(
            DataTypes.ARRAY(DataTypes.INT()),
            DataTypes.MAP(DataTypes.INT(), DataTypes.STRING()),
            DataTypes.ROW(DataTypes.STRING(), DataTypes.DOUBLE()));

    private static final long[] EDGES = {0, -1, 1, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE
    };
    private static final double[] ODD = {
        0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
    };
    private static final String[] LETTERS = {"\0", "a", "b", "\u007f", "é", "\uffff", "😀"};

    private RandomValues() {}

    static <T> T pick(Random random, List<T> from) {
        return from.get(random.nextInt(from.size()));
    }

    /** Values that come from a small or a large set, in runs or not, with none, some or only nulls. */
    static Supplier<Object> column(Random random, DataType type) {
        int distinct = pick(random, List.of(1, 3, 40, 700, Integer.MAX_VALUE, Integer.MAX_VALUE));
        int run = pick(random, List.of(1, 1, 1, 9, 30, 400));
        double nulls = type.isNullable() ? pick(random, List.of(0.0, 0.0, 0.02, 0.5, 0.98, 1.0)) : 0;
        long salt = random.nextLong();
        String prefix = "p".repeat(pick(random, List.of(0, 0, 3, 6, 7, 13, 250)));
        Object[] last = new Object[1];
        boolean[] begun = {false};
        return () -> {
            if (!begun[0] || random.nextInt(run) == 0) {
                begun[0] = true;
                last[0] = random.nextDouble() < nulls
                        ? null
                        : value(new SplittableRandom(salt + random.nextInt(distinct)), type, prefix);
            }
            return last[0];
        };
    }

    private static Object value(SplittableRandom random, DataType type, String prefix) {
        long number =
                random.nextInt(20) == 0 ? EDGES[random.nextInt(EDGES.length)] : random.nextLong() >> random.nextInt(64);
        double real = random.nextInt(30) == 0 ? ODD[random.nextInt(ODD.length)] : (double) number / 7;
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> number < 0;
            case TINYINT -> (byte) number;
            case SMALLINT -> (short) number;
            case INTEGER, DATE -> (int) number;
            case TIME_WITHOUT_TIME_ZONE -> random.nextInt(86_400_000);
            case BIGINT -> number;
            case FLOAT -> (float) real;
            case DOUBLE -> real;
            case DECIMAL -> {
                var decimal = (DecimalType) type;
                BigInteger unscaled = BigInteger.valueOf(number)
                        .shiftLeft(random.nextBoolean() ? 0 : random.nextInt(70))
                        .remainder(BigInteger.TEN.pow(decimal.getPrecision()));
                yield Decimal.fromBigDecimal(
                        new BigDecimal(unscaled, decimal.getScale()), decimal.getPrecision(), decimal.getScale());
            }
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                int precision = DataTypeChecks.getPrecision(type);
                int nanos =
                        precision <= 3 ? 0 : precision <= 6 ? 1_000 * random.nextInt(1_000) : random.nextInt(1_000_000);
                yield Timestamp.fromEpochMillis(number % 100_000_000_000_000L, nanos);
            }
            case CHAR, VARCHAR -> {
                var text = new StringBuilder(random.nextInt(10) == 0 ? "" : prefix);
                random.ints(random.nextInt(12), 0, LETTERS.length).forEach(letter -> text.append(LETTERS[letter]));
                yield BinaryString.fromString(text + (random.nextInt(3_000) == 0 ? "x".repeat(70_000) : ""));
            }
            case BINARY, VARBINARY -> {
                byte[] bytes = Arrays.copyOf(prefix.getBytes(UTF_8), prefix.length() + random.nextInt(18));
                for (int i = prefix.length(); i < bytes.length; i++) {
                    bytes[i] = (byte) (new int[] {0, 1, 0x7f, 0x80, 0xff})[random.nextInt(5)];
                }
                yield bytes;
            }
            case ARRAY -> new GenericArray(random.ints(random.nextInt(4)).toArray());
            case MAP -> new GenericMap(Map.of((int) number, value(random, DataTypes.STRING(), prefix)));
            default -> GenericRow.of(value(random, DataTypes.STRING(), prefix), number % 3 == 0 ? null : real);
        };
    }
}
