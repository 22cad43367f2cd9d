package dev.lakeferry.source.testing;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.Variants;

/** Seeded records of any schema, with the extremes of each type, and a way to compare records by value. */
public final class RandomRecords {
    /** Every type that all three file formats can hold, under some awkward names. */
    public static final Schema ALL_TYPES = new Schema(
            required(1, "id", Types.LongType.get()),
            optional(2, "flag", Types.BooleanType.get()),
            optional(3, "a-b", Types.IntegerType.get()),
            optional(4, "big number", Types.LongType.get()),
            optional(5, "f", Types.FloatType.get()),
            required(6, "d", Types.DoubleType.get()),
            optional(7, "day", Types.DateType.get()),
            optional(8, "time", Types.TimeType.get()),
            optional(9, "ts", Types.TimestampType.withoutZone()),
            optional(10, "tstz", Types.TimestampType.withZone()),
            optional(11, "ns", Types.TimestampNanoType.withoutZone()),
            optional(12, "nstz", Types.TimestampNanoType.withZone()),
            optional(13, "1größe", Types.StringType.get()),
            required(14, "text", Types.StringType.get()),
            optional(15, "uuid", Types.UUIDType.get()),
            optional(16, "fixed", Types.FixedType.ofLength(5)),
            optional(17, "bytes", Types.BinaryType.get()),
            optional(18, "dec9", Types.DecimalType.of(9, 2)),
            optional(19, "dec18", Types.DecimalType.of(18, 0)),
            optional(20, "dec38", Types.DecimalType.of(38, 10)),
            required(21, "sure", Types.BooleanType.get()),
            optional(22, "variant", Types.VariantType.get()),
            optional(
                    23,
                    "point",
                    StructType.of(
                            required(30, "x", Types.IntegerType.get()),
                            optional(31, "at", Types.TimestampType.withZone()),
                            optional(32, "inner", StructType.of(optional(33, "u", Types.UUIDType.get()))))),
            optional(24, "times", Types.ListType.ofOptional(34, Types.TimeType.get())),
            optional(
                    25,
                    "items",
                    Types.ListType.ofRequired(
                            35,
                            StructType.of(
                                    optional(36, "price", Types.DecimalType.of(20, 3)),
                                    optional(37, "tags", Types.ListType.ofOptional(38, Types.StringType.get()))))),
            optional(26, "blobs", Types.MapType.ofOptional(39, 40, Types.StringType.get(), Types.BinaryType.get())),
            optional(
                    27,
                    "stamps",
                    Types.MapType.ofRequired(41, 42, Types.IntegerType.get(), Types.TimestampNanoType.withoutZone())));

    private static final String[] WORDS = {"", "a", "größe", "日本語", "😀", "\u0000", "shared prefix, shared prefix "};

    private RandomRecords() {}

    /**
     * A first field that is a long counts from 0. Every other column goes through stretches of few or many distinct
     * values and of no, some or only nulls, so that files get each kind of run and outgrow their dictionaries.
     */
    public static List<Record> of(Schema schema, int count, long seed) {
        var random = new Random(seed);
        List<Record> records = Stream.<Record>generate(() -> GenericRecord.create(schema))
                .limit(count)
                .toList();
        for (int column = 0; column < schema.columns().size(); column++) {
            NestedField field = schema.columns().get(column);
            for (int row = 0; row < count; ) {
                double nulls = field.isRequired() ? 0 : new double[] {0, 0, 0.3, 1}[random.nextInt(4)];
                int distinct = row == 0 || random.nextBoolean() ? 1 + random.nextInt(9) : Integer.MAX_VALUE;
                for (int end = Math.min(count, row + 1 + random.nextInt(1 + count / 3)); row < end; row++) {
                    var source = new Random(random.nextInt(distinct) * 0x9E3779B97F4A7C15L);
                    Object value = random.nextDouble() < nulls ? null : value(field.type(), source);
                    records.get(row).set(column, column == 0 && value instanceof Long ? (Object) (long) row : value);
                }
            }
        }
        return records;
    }

    /** A form with a true {@code equals}: records compare neither variants nor byte arrays in lists by value. */
    public static Object comparable(Object value) {
        if (value instanceof Record record) {
            return IntStream.range(0, record.size())
                    .mapToObj(i -> comparable(record.get(i)))
                    .toList();
        } else if (value instanceof List<?> list) {
            return list.stream().map(RandomRecords::comparable).toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            map.forEach((key, entry) -> entries.put(comparable(key), comparable(entry)));
            return entries;
        } else if (value instanceof byte[] bytes) {
            return "fixed " + HexFormat.of().formatHex(bytes);
        } else if (value instanceof ByteBuffer buffer) {
            return "binary " + HexFormat.of().formatHex(ByteBuffers.toByteArray(buffer));
        }
        return value instanceof Variant variant ? Variant.toString(variant) : value;
    }

    private static Object nullable(NestedField field, Random random) {
        return field.isOptional() && random.nextInt(4) == 0 ? null : value(field.type(), random);
    }

    private static Object value(Type type, Random random) {
        boolean extreme = random.nextInt(8) == 0;
        return switch (type.typeId()) {
            case BOOLEAN -> random.nextBoolean();
            case INTEGER -> extreme ? Integer.MAX_VALUE + random.nextInt(2) : random.nextInt();
            case LONG -> extreme ? Long.MAX_VALUE + random.nextInt(2) : random.nextLong();
            case FLOAT -> extreme ? (float) oddDouble(random) : random.nextFloat();
            case DOUBLE -> extreme ? oddDouble(random) : random.nextGaussian();
            case DATE -> LocalDate.ofEpochDay(random.nextInt(-700_000, 2_900_000));
            case TIME -> LocalTime.ofNanoOfDay(random.nextInt(86_400_000) * 1_000_000L);
            case TIMESTAMP -> GenericDataUtil.internalToGeneric(type, random.nextLong() >> 8);
            case TIMESTAMP_NANO -> GenericDataUtil.internalToGeneric(type, random.nextLong() >> 1);
            case STRING -> WORDS[random.nextInt(WORDS.length)] + (extreme ? "" : random.nextInt());
            case UUID -> new UUID(random.nextLong(), random.nextLong());
            case FIXED -> bytes(((Types.FixedType) type).length(), random);
            case BINARY, GEOMETRY, GEOGRAPHY -> ByteBuffer.wrap(bytes(random.nextInt(20), random));
            case DECIMAL -> {
                var decimal = (Types.DecimalType) type;
                BigInteger limit = BigInteger.TEN.pow(decimal.precision());
                BigInteger digits = extreme ? limit.subtract(BigInteger.ONE) : new BigInteger(130, random).mod(limit);
                yield new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
            }
            case VARIANT -> {
                VariantMetadata names = Variants.metadata("n", "s");
                ShreddedObject object = Variants.object(names);
                object.put("n", Variants.of(random.nextLong()));
                object.put("s", Variants.of(WORDS[random.nextInt(WORDS.length)]));
                yield Variant.of(names, extreme ? Variants.of(random.nextInt()) : object);
            }
            case STRUCT -> {
                Record record = GenericRecord.create(type.asStructType());
                type.asStructType().fields().forEach(field -> record.setField(field.name(), nullable(field, random)));
                yield record;
            }
            case LIST ->
                Stream.generate(() -> nullable(type.asListType().fields().get(0), random))
                        .limit(random.nextInt(4))
                        .toList();
            case MAP -> {
                Map<Object, Object> map = new HashMap<>();
                for (int left = random.nextInt(4); left > 0; left--) {
                    map.put(
                            value(type.asMapType().keyType(), random),
                            nullable(type.asMapType().fields().get(1), random));
                }
                yield map;
            }
            case UNKNOWN -> null;
        };
    }

    private static double oddDouble(Random random) {
        return new double[] {Double.NaN, Double.NEGATIVE_INFINITY, -0.0, Double.MIN_VALUE}[random.nextInt(4)];
    }

    private static byte[] bytes(int length, Random random) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
