package dev.lakeferry.source.internal.filter;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.ExpressionVisitors;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a row passes a filter. Values compare as in SQL, which Iceberg's own evaluator does not do: -0.0
 * equals 0.0, and uuids sort as their text. Null and NaN pass no comparison but the negated ones, such as notEqual.
 */
@Internal
public final class RowFilter {
    private RowFilter() {}

    /** For rows of this type, with Iceberg's internal values. */
    public static Predicate<StructLike> of(Types.StructType struct, Expression filter) {
        return compile(
                struct,
                filter,
                predicate -> row -> passes(predicate, predicate.term().eval(row)));
    }

    /** Binds the filter, and joins a test for each of its predicates as the filter joins them. No {@code not} is left. */
    public static <T> Predicate<T> compile(
            Types.StructType struct, Expression filter, Function<BoundPredicate<?>, Predicate<T>> tests) {
        Expression bound = Binder.bind(struct, Expressions.rewriteNot(filter), true);
        return ExpressionVisitors.visit(bound, new ExpressionVisitors.ExpressionVisitor<Predicate<T>>() {
            @Override
            public Predicate<T> alwaysTrue() {
                return any -> true;
            }

            @Override
            public Predicate<T> alwaysFalse() {
                return any -> false;
            }

            @Override
            public Predicate<T> and(Predicate<T> left, Predicate<T> right) {
                return left.and(right);
            }

            @Override
            public Predicate<T> or(Predicate<T> left, Predicate<T> right) {
                return left.or(right);
            }

            @Override
            public <V> Predicate<T> predicate(BoundPredicate<V> predicate) {
                return tests.apply(predicate);
            }
        });
    }

    /** The values that a predicate compares with; none for one such as isNull. */
    public static Collection<?> literals(BoundPredicate<?> predicate) {
        if (predicate.isSetPredicate()) {
            return predicate.asSetPredicate().literalSet();
        }
        return predicate.isLiteralPredicate() ? List.of(literal(predicate)) : List.of();
    }

    /** Whether a value of the predicate's term passes it. */
    public static boolean passes(BoundPredicate<?> predicate, @Nullable Object value) {
        Operation op = predicate.op();
        if (value == null || NaNUtil.isNaN(value)) {
            return switch (op) {
                case IS_NULL, NOT_NAN -> value == null;
                case NOT_NULL, IS_NAN -> value != null;
                case NOT_EQ, NOT_IN, NOT_STARTS_WITH -> true;
                default -> false;
            };
        }
        return switch (op) {
            case IS_NULL, IS_NAN -> false;
            case NOT_NULL, NOT_NAN -> true;
            case LT -> compare(value, literal(predicate)) < 0;
            case LT_EQ -> compare(value, literal(predicate)) <= 0;
            case GT -> compare(value, literal(predicate)) > 0;
            case GT_EQ -> compare(value, literal(predicate)) >= 0;
            case EQ -> compare(value, literal(predicate)) == 0;
            case NOT_EQ -> compare(value, literal(predicate)) != 0;
            case IN -> contains(literals(predicate), value);
            case NOT_IN -> !contains(literals(predicate), value);
            case STARTS_WITH -> startsWith(value, literal(predicate));
            case NOT_STARTS_WITH -> !startsWith(value, literal(predicate));
            default -> throw new IllegalArgumentException("Cannot filter by " + predicate);
        };
    }

    /** Two values of one type, neither of them NaN. */
    @SuppressWarnings("unchecked") // All other internal values are numbers or booleans.
    static int compare(Object left, Object right) {
        if (left instanceof Double || left instanceof Float) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(((Number) left).doubleValue() + 0.0, ((Number) right).doubleValue() + 0.0);
        } else if (left instanceof CharSequence text) {
            return Comparators.charSequences().compare(text, (CharSequence) right);
        } else if (left instanceof ByteBuffer bytes) {
            return Comparators.unsignedBytes().compare(bytes, (ByteBuffer) right);
        } else if (left instanceof UUID uuid) {
            return Arrays.compareUnsigned(UUIDUtil.convert(uuid), UUIDUtil.convert((UUID) right));
        }
        return ((Comparable<Object>) left).compareTo(right);
    }

    /** False for all but text and bytes. */
    static boolean startsWith(Object value, Object prefix) {
        if (value instanceof ByteBuffer bytes && prefix instanceof ByteBuffer start) {
            return bytes.remaining() >= start.remaining()
                    && bytes.slice(bytes.position(), start.remaining()).equals(start);
        }
        return value instanceof CharSequence && value.toString().startsWith(prefix.toString());
    }

    private static boolean contains(Collection<?> literals, Object value) {
        return literals.contains(value)
                || (value instanceof Double number && number == 0 && literals.contains(-number))
                || (value instanceof Float single && single == 0 && literals.contains(-single));
    }

    private static Object literal(BoundPredicate<?> predicate) {
        return predicate.asLiteralPredicate().literal().value();
    }
}
