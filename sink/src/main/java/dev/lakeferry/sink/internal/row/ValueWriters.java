package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.Refusal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryArrayWriter;
import org.apache.paimon.data.BinaryMap;
import org.apache.paimon.data.BinaryWriter;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.serializer.InternalArraySerializer;
import org.apache.paimon.data.serializer.InternalMapSerializer;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;

/** Chooses the writer from a Flink type to a Paimon type, and refuses a pair that could lose a value. */
final class ValueWriters {
    private static final List<DataTypeRoot> INTEGERS =
            List.of(DataTypeRoot.TINYINT, DataTypeRoot.SMALLINT, DataTypeRoot.INTEGER, DataTypeRoot.BIGINT);

    private final OrcTimestamps orc;

    ValueWriters(OrcTimestamps orc) {
        this.orc = orc;
    }

    ValueWriter of(String column, LogicalType from, DataType to) {
        if (!fits(PaimonTypes.dataType(column, from), to)) {
            throw new IllegalArgumentException(
                    "Cannot write column '%s': the input's %s does not fit the table's %s. Cast it, or alter the table."
                            .formatted(column, from.asSummaryString(), to.asSQLString()));
        }
        List<LogicalType> children = from.getChildren();
        return switch (to.getTypeRoot()) {
            case BOOLEAN -> (out, at, value) -> out.writeBoolean(at, (Boolean) value);
            case TINYINT -> (out, at, value) -> out.writeByte(at, (Byte) value);
            case SMALLINT -> (out, at, value) -> out.writeShort(at, ((Number) value).shortValue());
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE ->
                (out, at, value) -> out.writeInt(at, ((Number) value).intValue());
            case BIGINT -> (out, at, value) -> out.writeLong(at, ((Number) value).longValue());
            case FLOAT -> (out, at, value) -> out.writeFloat(at, (Float) value);
            case DOUBLE -> (out, at, value) -> out.writeDouble(at, ((Number) value).doubleValue());
            case CHAR, VARCHAR -> ValueWriters::writeString;
            case BINARY, VARBINARY ->
                (out, at, value) -> writeBytes(out, at, value instanceof byte[] bytes ? bytes : variantBytes(value));
            case DECIMAL -> decimal(column, (DecimalType) to);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(column, to);
            case ARRAY -> array(column, children.get(0), ((ArrayType) to).getElementType());
            case MAP ->
                map(
                        column,
                        children.get(0),
                        children.get(1),
                        ((MapType) to).getKeyType(),
                        ((MapType) to).getValueType());
            case MULTISET ->
                map(column, children.get(0), new IntType(), ((MultisetType) to).getElementType(), DataTypes.INT());
            case ROW -> struct(column, (RowType) from, (org.apache.paimon.types.RowType) to);
            case VARIANT -> (out, at, value) -> writeVariant(column, out, at, value);
            default -> throw new IllegalStateException("No Flink type fits " + to);
        };
    }

    /** Looks at the outer type only. Lengths do not count, as Paimon stores text and bytes of any length whole. */
    private static boolean fits(DataType from, DataType to) {
        DataTypeRoot root = from.getTypeRoot();
        return switch (root) {
            case TINYINT, SMALLINT, INTEGER, BIGINT -> INTEGERS.indexOf(to.getTypeRoot()) >= INTEGERS.indexOf(root);
            case FLOAT -> to.isAnyOf(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE);
            case CHAR, VARCHAR -> to.is(DataTypeFamily.CHARACTER_STRING);
            case BINARY, VARBINARY -> to.isAnyOf(DataTypeRoot.BINARY, DataTypeRoot.VARBINARY);
            case DECIMAL ->
                from instanceof DecimalType in
                        && to instanceof DecimalType out
                        && out.getScale() >= in.getScale()
                        && out.getPrecision() - out.getScale() >= in.getPrecision() - in.getScale();
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                to.is(root) && DataTypeChecks.getPrecision(to) >= DataTypeChecks.getPrecision(from);
            case VARIANT -> to.isAnyOf(DataTypeRoot.VARIANT, DataTypeRoot.VARBINARY);
            default -> to.is(root);
        };
    }

    /** Text has the layout of bytes, so it is copied straight from where it lies. */
    static void writeString(BinaryWriter out, int at, Object value) {
        BinaryStringData text = (BinaryStringData) value;
        if (text.getBinarySection() == null) {
            // The JVM encodes a Java string faster than Flink does.
            writeBytes(out, at, text.toString().getBytes(StandardCharsets.UTF_8));
            return;
        }
        MemorySegment[] segments = text.getSegments();
        if (segments.length == 1 && !segments[0].isOffHeap()) {
            out.writeBinary(at, segments[0].getArray(), text.getOffset(), text.getSizeInBytes());
        } else {
            writeBytes(out, at, text.toBytes());
        }
    }

    private static void writeBytes(BinaryWriter out, int at, byte[] bytes) {
        out.writeBinary(at, bytes, 0, bytes.length);
    }

    /** Both projects use Parquet's variant encoding. Flink 1.20 lacks the class, and never gets here to load it. */
    private static void writeVariant(String column, BinaryWriter out, int at, Object value) {
        BinaryVariant variant = (BinaryVariant) value;
        GenericVariant same;
        try {
            same = new GenericVariant(variant.getValue(), variant.getMetadata());
        } catch (RuntimeException e) {
            throw new Refusal(
                    "Cannot write a value of column '%s': Paimon's VARIANT holds no time or nanosecond value (%s). Make the column BYTES, which in sync is --variant-as-bytes."
                            .formatted(column, e.getMessage()),
                    e);
        }
        out.writeVariant(at, same);
    }

    /** The metadata, then the value: the usual form of a variant in one piece. */
    private static byte[] variantBytes(Object value) {
        byte[] metadata = ((BinaryVariant) value).getMetadata();
        byte[] body = ((BinaryVariant) value).getValue();
        return ByteBuffer.allocate(metadata.length + body.length)
                .put(metadata)
                .put(body)
                .array();
    }

    private static ValueWriter decimal(String column, DecimalType to) {
        int precision = to.getPrecision();
        int scale = to.getScale();
        return (out, at, value) -> {
            DecimalData in = (DecimalData) value;
            if (Decimal.isCompact(precision) && in.scale() == scale && in.precision() <= precision) {
                out.writeLong(at, in.toUnscaledLong());
                return;
            }
            Decimal exact = Decimal.fromBigDecimal(in.toBigDecimal(), precision, scale);
            if (exact == null || exact.toBigDecimal().compareTo(in.toBigDecimal()) != 0) {
                throw altered(column, in, to.asSQLString());
            }
            out.writeDecimal(at, exact, precision);
        };
    }

    /** Files hold milliseconds, microseconds or nanoseconds, whichever is the first to cover the precision. */
    private ValueWriter timestamp(String column, DataType to) {
        int precision = DataTypeChecks.getPrecision(to);
        int unit = precision <= 3 ? 1_000_000 : precision <= 6 ? 1_000 : 1;
        return (out, at, value) -> {
            TimestampData in = (TimestampData) value;
            if (in.getNanoOfMillisecond() % unit != 0) {
                throw altered(column, in, "precision " + precision);
            }
            Timestamp timestamp = Timestamp.fromEpochMillis(in.getMillisecond(), in.getNanoOfMillisecond());
            if (orc.wouldAlter(timestamp, to)) {
                throw new Refusal(
                        "Cannot write %s to column '%s': Paimon's ORC files would give back another time. Use file.format=parquet."
                                .formatted(in, column));
            }
            out.writeTimestamp(at, timestamp, precision);
        };
    }

    private static Refusal altered(String column, Object value, String limit) {
        return new Refusal(
                "Cannot write %s to column '%s': %s would alter it. Round the value first, or widen the column."
                        .formatted(value, column, limit));
    }

    private ValueWriter struct(String column, RowType from, org.apache.paimon.types.RowType to) {
        var encoder = new StructEncoder(column + ".", from, to, this);
        var serializer = new InternalRowSerializer(to);
        return (out, at, value) -> out.writeRow(at, encoder.encode((RowData) value), serializer);
    }

    private ValueWriter array(String column, LogicalType from, DataType to) {
        var elements = elements(column + ".element", from, to);
        var serializer = new InternalArraySerializer(to);
        return (out, at, value) -> out.writeArray(at, elements.apply((ArrayData) value), serializer);
    }

    private ValueWriter map(
            String column, LogicalType fromKey, LogicalType fromValue, DataType toKey, DataType toValue) {
        var keys = elements(column + ".key", fromKey, toKey);
        var values = elements(column + ".value", fromValue, toValue);
        var serializer = new InternalMapSerializer(toKey, toValue);
        return (out, at, value) -> {
            MapData map = (MapData) value;
            out.writeMap(at, BinaryMap.valueOf(keys.apply(map.keyArray()), values.apply(map.valueArray())), serializer);
        };
    }

    private Function<ArrayData, BinaryArray> elements(String column, LogicalType from, DataType to) {
        ValueWriter writer = of(column, from, to);
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(from);
        int width = BinaryArray.calculateFixLengthPartSize(to);
        return in -> {
            var array = new BinaryArray();
            var out = new BinaryArrayWriter(array, in.size(), width);
            for (int i = 0; i < in.size(); i++) {
                if (!in.isNullAt(i)) {
                    writer.write(out, i, getter.getElementOrNull(in, i));
                } else if (to.isNullable()) {
                    out.setNullBit(i);
                } else {
                    throw RowEncoder.nullIn(column);
                }
            }
            out.complete();
            return array;
        };
    }
}
