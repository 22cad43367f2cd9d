package dev.lakeferry.source.internal.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Collection;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.NaNUtil;
import org.jspecify.annotations.Nullable;

/**
 * What is certain of one column in a manifest, a file, a row group or a stripe. This is the one rule for pruning: all
 * statistics pass through here, and lose whatever some writer is known to get wrong. What is lost prunes nothing.
 */
@Internal
public final class ColumnStats {
    public static final ColumnStats UNKNOWN = new ColumnStats(true, true, true, null, null);

    /** ORC may keep a timestamp's bounds in milliseconds, and can shift one just before 1970 by a second. */
    private static final long ORC_SLACK_MICROS = 1_001_000;

    // Whether it may hold nulls, NaNs, and other values, which lie between the bounds.
    private final boolean nulls;
    private final boolean nans;
    private final boolean values;
    private final @Nullable Object lower;
    private final @Nullable Object upper;
    // Whether every row holds the lower bound.
    private final boolean exact;

    /**
     * A writer's statistics of a column, with null for what it left out.
     *
     * @param lower in Iceberg's single-value serialization, as is {@code upper}
     */
    public record Recorded(
            FileFormat format,
            long rows,
            @Nullable Long nulls,
            @Nullable Long nans,
            @Nullable ByteBuffer lower,
            @Nullable ByteBuffer upper) {}

    private ColumnStats(boolean nulls, boolean nans, boolean values, @Nullable Object lower, @Nullable Object upper) {
        this.exact = false;
        this.nulls = nulls;
        this.nans = nans;
        this.values = values;
        // Bounds the wrong way round were taken in another order than ours, such as that of unsigned numbers.
        boolean known = lower != null && upper != null && RowFilter.compare(lower, upper) <= 0;
        this.lower = known ? lower : null;
        this.upper = known ? upper : null;
    }

    private ColumnStats(@Nullable Object value) {
        this.exact = true;
        this.nulls = value == null;
        this.nans = NaNUtil.isNaN(value);
        this.values = !nulls && !nans;
        this.lower = values ? value : null;
        this.upper = lower;
    }

    /** For a partition value, which is no estimate, and so is certain for every type. */
    public static ColumnStats exactly(Type type, @Nullable ByteBuffer value) {
        return new ColumnStats(Conversions.<Object>fromByteBuffer(type, value));
    }

    /** For a field of the schema, from the statistics of a data or delete file, or of a part of one. */
    public static ColumnStats of(Schema schema, int fieldId, Recorded recorded) {
        Type type = schema.findType(fieldId);
        if (type == null || !type.isPrimitiveType()) {
            return UNKNOWN;
        }
        // Some writers count no null for a field of a struct that is null.
        boolean nested = schema.asStruct().field(fieldId) == null;
        Long nulls = recorded.nulls();
        Long nans = recorded.nans();
        ColumnStats stats = between(
                type,
                nested || nulls == null || nulls != 0,
                nans == null ? null : (Boolean) (nans != 0),
                recorded.lower(),
                recorded.upper());
        if (nulls != null && nulls == recorded.rows() && recorded.lower() == null) {
            return new ColumnStats(true, false, false, null, null);
        }
        if (recorded.format() == FileFormat.ORC && type.typeId() == Type.TypeID.TIMESTAMP) {
            return stats.widened(ORC_SLACK_MICROS);
        }
        if (recorded.format() == FileFormat.ORC && type.typeId() == Type.TypeID.TIMESTAMP_NANO) {
            return stats.widened(ORC_SLACK_MICROS * 1000);
        }
        return stats;
    }

    /** From bounds, such as a manifest's of its partition values. {@code nans} is null if the writer did not look. */
    public static ColumnStats between(
            Type type, boolean nulls, @Nullable Boolean nans, @Nullable ByteBuffer lower, @Nullable ByteBuffer upper) {
        boolean floats = type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
        if (floats && nans == null) {
            // A writer that does not count NaNs may have let one spoil the bounds.
            return new ColumnStats(nulls, true, true, null, null);
        }
        return new ColumnStats(
                nulls, floats && Boolean.TRUE.equals(nans), true, bound(type, lower), bound(type, upper));
    }

    /** Whether a row can pass the predicate, if these are the statistics of its term. */
    public boolean mayMatch(BoundPredicate<?> predicate) {
        if (exact && values) {
            return RowFilter.passes(predicate, lower);
        }
        Type.TypeID type = predicate.term().type().typeId();
        boolean floats = type == Type.TypeID.FLOAT || type == Type.TypeID.DOUBLE;
        return (nulls && RowFilter.passes(predicate, null))
                || (nans && floats && RowFilter.passes(predicate, Double.NaN))
                || mayHoldValue(predicate.op(), RowFilter.literals(predicate));
    }

    /** For years, months, days or hours since 1970. Early writers rounded those before 1970 up, and not down. */
    public ColumnStats asTimeTransform() {
        if (lower instanceof Integer least && isPlainTime(least) && upper != null && isPlainTime(upper)) {
            return least > 0 ? this : new ColumnStats(nulls, nans, values, least - 1, upper);
        }
        return new ColumnStats(nulls, nans, values, null, null);
    }

    /** Whether the result of a time transform cannot be one that overflowed, as hours do near the year 247,000. */
    public static boolean isPlainTime(Object units) {
        return Math.abs((long) (Integer) units) < 1_000_000_000;
    }

    /** Whether a value that is neither null nor NaN can stand in this relation to the literals. */
    public boolean mayHoldValue(Operation op, Collection<?> literals) {
        if (!values || op == Operation.IS_NULL || op == Operation.IS_NAN) {
            return false;
        }
        Object least = lower;
        Object most = upper;
        if (least == null || most == null || literals.isEmpty()) {
            return true;
        }
        return literals.stream().anyMatch(literal -> switch (op) {
            case LT -> RowFilter.compare(least, literal) < 0;
            case LT_EQ -> RowFilter.compare(least, literal) <= 0;
            case GT -> RowFilter.compare(most, literal) > 0 || RowFilter.startsWith(literal, most);
            case GT_EQ -> reaches(most, literal);
            case EQ, IN -> RowFilter.compare(least, literal) <= 0 && reaches(most, literal);
            case STARTS_WITH -> reaches(literal, least) && reaches(most, literal);
            default -> true;
        });
    }

    /** Whether a value here can equal one there, where null equals null and NaN equals NaN, as for an equality delete. */
    public boolean mayOverlap(ColumnStats other) {
        if ((nulls && other.nulls) || (nans && other.nans)) {
            return true;
        }
        if (lower == null || upper == null || other.lower == null || other.upper == null) {
            return values && other.values;
        }
        return reaches(upper, other.lower) && reaches(other.upper, lower);
    }

    /** An upper bound of text or bytes may be cut short, and not every writer then raises it. */
    private static boolean reaches(Object upper, Object value) {
        return RowFilter.compare(upper, value) >= 0 || RowFilter.startsWith(value, upper);
    }

    private ColumnStats widened(long slack) {
        return lower instanceof Long least
                        && upper instanceof Long most
                        && least > Long.MIN_VALUE + slack
                        && most < Long.MAX_VALUE - slack
                ? new ColumnStats(nulls, nans, values, least - slack, most + slack)
                : new ColumnStats(nulls, nans, values, null, null);
    }

    private static @Nullable Object bound(Type type, @Nullable ByteBuffer bytes) {
        if (bytes == null) {
            return null;
        }
        int size = bytes.remaining();
        boolean usable =
                switch (type.typeId()) {
                    case BOOLEAN -> size == 1;
                    case INTEGER, DATE, FLOAT -> size == Integer.BYTES;
                    // Four bytes are from before a promotion, which kept the value.
                    case LONG, DOUBLE -> size == Integer.BYTES || size == Long.BYTES;
                    // Four bytes are days here, from when the column was a date.
                    case TIME, TIMESTAMP, TIMESTAMP_NANO -> size == Long.BYTES;
                    case DECIMAL -> size > 0;
                    case STRING -> isText(bytes);
                    case FIXED, BINARY -> true;
                    // Among these is uuid, whose bounds are signed, unsigned, or in one file a mix of both.
                    default -> false;
                };
        Object value = usable ? Conversions.fromByteBuffer(type, bytes) : null;
        return NaNUtil.isNaN(value) ? null : value;
    }

    /** A bound may be cut in the middle of a character. */
    private static boolean isText(ByteBuffer bytes) {
        try {
            var unused = UTF_8.newDecoder().decode(bytes.duplicate());
            return true;
        } catch (CharacterCodingException e) {
            return false;
        }
    }
}
