package dev.lakeferry.source.model;

import dev.lakeferry.source.internal.filter.PredicateRewriter;
import java.util.ArrayList;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionVisitors;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.NamedReference;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.expressions.UnboundTransform;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Types;

/** Checks a user's filter, and brings it into the form that the planner and the readers take. */
@Internal
public final class Filters {
    private Filters() {}

    /**
     * Spells columns as the schema does, removes {@code not}, and makes an ordering comparison false for null and NaN.
     * Binding would otherwise let them pass a comparison with a value beyond the column's range, which it takes for
     * always true.
     */
    public static Expression normalize(Expression filter, Columns columns) {
        Expression normal = new Normalizer(columns).rewrite(filter);
        try {
            Binder.bind(columns.schema().asStruct(), normal, true);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(
                    "Cannot filter by %s: %s. Compare each column with a value of its type."
                            .formatted(filter, e.getMessage()),
                    e);
        }
        return normal;
    }

    /** The columns that a normalized filter names, also in comparisons that binding would reduce to a constant. */
    public static Set<Integer> fieldIds(Expression filter, Schema schema) {
        Set<Integer> ids = new TreeSet<>();
        ExpressionVisitors.visit(filter, new ExpressionVisitors.ExpressionVisitor<Boolean>() {
            @Override
            public <T> Boolean predicate(UnboundPredicate<T> predicate) {
                return ids.add(schema.findField(predicate.ref().name()).fieldId());
            }
        });
        return ids;
    }

    private static final class Normalizer extends PredicateRewriter {
        private final Columns columns;

        Normalizer(Columns columns) {
            this.columns = columns;
        }

        @Override
        public <T> Expression predicate(BoundPredicate<T> predicate) {
            throw new IllegalArgumentException(
                    "Cannot filter by the bound expression %s. Pass it as Expressions made it.".formatted(predicate));
        }

        @Override
        public <T> Expression predicate(UnboundPredicate<T> predicate) {
            Types.NestedField field = columns.find(predicate.ref().name(), "filter by");
            String name = columns.schema().findColumnName(field.fieldId());
            if (columns.schema().accessorForField(field.fieldId()) == null) {
                throw new IllegalArgumentException(
                        "Cannot filter by '%s': it lies inside a list or a map. Filter after the source."
                                .formatted(name));
            }
            Expression renamed = renamed(predicate, name);
            boolean floating = field.type() instanceof Types.FloatType || field.type() instanceof Types.DoubleType;
            return switch (predicate.op()) {
                case LT, LT_EQ, GT, GT_EQ ->
                    Expressions.and(
                            Expressions.notNull(name),
                            floating ? Expressions.notNaN(name) : Expressions.alwaysTrue(),
                            renamed);
                default -> renamed;
            };
        }

        // Literals pass through Expressions.predicate as they are, whatever the type of the term.
        @SuppressWarnings("unchecked")
        private static Expression renamed(UnboundPredicate<?> predicate, String name) {
            UnboundTerm<Object> term;
            if (predicate.term() instanceof UnboundTransform<?, ?> transformed) {
                term = Expressions.transform(name, (Transform<?, Object>) transformed.transform());
            } else if (predicate.term() instanceof NamedReference<?>) {
                term = Expressions.ref(name);
            } else {
                throw new IllegalArgumentException(
                        "Cannot filter by %s: only columns and partition transforms can be compared. Filter after the source."
                                .formatted(predicate.term()));
            }
            return predicate.literals() == null
                    ? Expressions.predicate(predicate.op(), term)
                    : Expressions.predicate(predicate.op(), term, new ArrayList<Object>(predicate.literals()));
        }
    }
}
