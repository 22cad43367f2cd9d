package dev.lakeferry.source.internal.filter;

import org.apache.flink.annotation.Internal;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionVisitors;
import org.apache.iceberg.expressions.Expressions;

/** Replaces the predicates of a filter, and keeps what joins them. */
@Internal
public abstract class PredicateRewriter extends ExpressionVisitors.ExpressionVisitor<Expression> {

    /** Each {@code not} is moved into its predicates first, so the result has none. */
    public final Expression rewrite(Expression filter) {
        return ExpressionVisitors.visit(Expressions.rewriteNot(filter), this);
    }

    @Override
    public final Expression alwaysTrue() {
        return Expressions.alwaysTrue();
    }

    @Override
    public final Expression alwaysFalse() {
        return Expressions.alwaysFalse();
    }

    @Override
    public final Expression and(Expression left, Expression right) {
        return Expressions.and(left, right);
    }

    @Override
    public final Expression or(Expression left, Expression right) {
        return Expressions.or(left, right);
    }
}
