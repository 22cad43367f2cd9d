package dev.lakeferry.sql.internal.iceberg;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;

/** Makes the Iceberg filter for a column against a SQL literal, for {@link FilterConverter}. */
final class Comparisons {
    private Comparisons() {}

    static Expression of(String column, Type type, Operation op, ValueLiteralExpression literal) {
        if (type instanceof Types.FloatType || type instanceof Types.DoubleType) {
            return literal.getValueAs(Number.class)
                    .map(number -> floating(column, op, number.doubleValue()))
                    .orElse(Expressions.alwaysTrue());
        }
        try {
            return exactly(type, op, literal)
                    .<Expression>map(value -> Expressions.predicate(op, column, value))
                    .orElse(Expressions.alwaysTrue());
        } catch (ArithmeticException finerOrLargerThanTheColumn) {
            return Expressions.alwaysTrue();
        }
    }

    private static Optional<?> exactly(Type type, Operation op, ValueLiteralExpression literal) {
        LogicalType given = literal.getOutputDataType().getLogicalType();
        Optional<BigDecimal> number = given.is(LogicalTypeFamily.EXACT_NUMERIC)
                ? literal.getValueAs(Number.class).map(value -> new BigDecimal(value.toString()))
                : Optional.empty();
        return switch (type.typeId()) {
            case BOOLEAN -> literal.getValueAs(Boolean.class);
            case INTEGER -> number.map(BigDecimal::intValueExact);
            case LONG -> number.map(BigDecimal::longValueExact);
            case DECIMAL ->
                number.map(value -> value.setScale(((Types.DecimalType) type).scale(), RoundingMode.UNNECESSARY));
            // From the surrogates on, Flink's order depends on whether it holds a text as UTF-8 or as UTF-16.
            case STRING ->
                literal.getValueAs(String.class)
                        .filter(text -> op == Operation.EQ || text.chars().allMatch(c -> c < Character.MIN_SURROGATE));
            case DATE ->
                given instanceof DateType
                        ? literal.getValueAs(LocalDate.class).map(DateTimeUtil::daysFromDate)
                        : Optional.empty();
            case TIMESTAMP ->
                instant(((Types.TimestampType) type).shouldAdjustToUTC(), literal)
                        .filter(time -> time.equals(time.truncatedTo(ChronoUnit.MICROS)))
                        .map(DateTimeUtil::microsFromInstant);
            // Iceberg takes a number for microseconds here, and a text whole.
            case TIMESTAMP_NANO ->
                instant(((Types.TimestampNanoType) type).shouldAdjustToUTC(), literal)
                        .map(time -> DateTimeUtil.nanosFromTimestamptz(time.atOffset(ZoneOffset.UTC)))
                        .map(
                                ((Types.TimestampNanoType) type).shouldAdjustToUTC()
                                        ? DateTimeUtil::nanosToIsoTimestamptz
                                        : DateTimeUtil::nanosToIsoTimestamp);
            default -> Optional.empty();
        };
    }

    private static Optional<Instant> instant(boolean zoned, ValueLiteralExpression literal) {
        LogicalType given = literal.getOutputDataType().getLogicalType();
        if (zoned) {
            return given instanceof LocalZonedTimestampType ? literal.getValueAs(Instant.class) : Optional.empty();
        }
        return given instanceof TimestampType
                ? literal.getValueAs(LocalDateTime.class).map(time -> time.toInstant(ZoneOffset.UTC))
                : Optional.empty();
    }

    /** How Flink rounds the literal, and where it puts NaN, depend on the literal's type. So this leaves a margin. */
    private static Expression floating(String column, Operation op, double value) {
        float near = (float) value;
        float margin = 4 * Math.ulp(near);
        if (op == Operation.NOT_EQ || !Float.isFinite(Math.abs(near) + margin)) {
            return Expressions.alwaysTrue();
        }
        Expression above = Expressions.greaterThanOrEqual(column, near - margin);
        Expression below = Expressions.lessThanOrEqual(column, near + margin);
        return Expressions.or(
                Expressions.isNaN(column),
                switch (op) {
                    case GT, GT_EQ -> above;
                    case LT, LT_EQ -> below;
                    default -> Expressions.and(above, below);
                });
    }
}
