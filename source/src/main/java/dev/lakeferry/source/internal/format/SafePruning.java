package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.spec.PredicateRewriter;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.NamedReference;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Weakens a filter to what a file's statistics can decide. They say nothing of a column that comes from the partition
 * or a default, and Iceberg's row-group filters would take such a column for all nulls.
 */
final class SafePruning extends PredicateRewriter {
    private final Schema schema;
    private final Predicate<NestedField> hasStatistics;

    private SafePruning(Schema schema, Predicate<NestedField> hasStatistics) {
        this.schema = schema;
        this.hasStatistics = hasStatistics;
    }

    /** A filter that every row passes which passes the projection's, on fields that have usable statistics only. */
    static Expression of(Projection projection, Predicate<NestedField> hasStatistics) {
        return new SafePruning(projection.schema(), hasStatistics).rewrite(projection.pruning());
    }

    @Override
    public <T> Expression predicate(BoundPredicate<T> predicate) {
        return Expressions.alwaysTrue();
    }

    @Override
    public <T> Expression predicate(UnboundPredicate<T> predicate) {
        NestedField field =
                predicate.term() instanceof NamedReference<T> column ? schema.findField(column.name()) : null;
        if (field == null || !isOrderedAsInFiles(field.type()) || !hasStatistics.test(field)) {
            return Expressions.alwaysTrue();
        }
        // Iceberg's Evaluator sorts null first, so a null is less than any value.
        return switch (predicate.op()) {
            case LT, LT_EQ -> Expressions.or(predicate, Expressions.isNull(predicate.term()));
            default -> predicate;
        };
    }

    /** Not floats, whose bounds leave out NaN, nor UUIDs, which Iceberg compares as signed numbers. */
    private static boolean isOrderedAsInFiles(Type type) {
        return switch (type.typeId()) {
            case BOOLEAN, INTEGER, LONG, DATE, TIME, TIMESTAMP, TIMESTAMP_NANO, STRING, FIXED, BINARY, DECIMAL -> true;
            default -> false;
        };
    }
}
