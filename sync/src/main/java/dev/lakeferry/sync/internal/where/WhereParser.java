package dev.lakeferry.sync.internal.where;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;

/**
 * Parses a condition in a part of SQL: comparisons of a column with a value, IN, BETWEEN, LIKE 'prefix%', IS NULL, and
 * AND, OR and NOT. As in SQL, a comparison with a null never matches, negated or not.
 */
@Internal
public final class WhereParser {
    private static final int DEEPEST = 100;
    private static final int MOST_COMPARISONS = 1_000;
    private static final Pattern TOKEN = Pattern.compile(
            "'(?:[^']++|'')*+'|\"(?:[^\"]++|\"\")*+\"|`[^`]*+`|[-+]?\\.?\\d[\\d.]*+(?:[eE][-+]?\\d++)?|[\\p{L}_][\\p{L}\\p{N}_]*+|<=|>=|<>|!=|==|\\S");
    private static final Map<String, Operation> COMPARISONS = Map.of(
            "=", Operation.EQ,
            "==", Operation.EQ,
            "!=", Operation.NOT_EQ,
            "<>", Operation.NOT_EQ,
            "<", Operation.LT,
            "<=", Operation.LT_EQ,
            ">", Operation.GT,
            ">=", Operation.GT_EQ);

    private final String text;
    private final Schema schema;
    private final ToIntFunction<String> fieldId;
    private final Deque<String> tokens = new ArrayDeque<>();
    private int comparisons;

    private WhereParser(String text, Schema schema, ToIntFunction<String> fieldId) {
        this.text = text;
        this.schema = schema;
        this.fieldId = fieldId;
        TOKEN.matcher(text).results().forEach(token -> tokens.add(token.group()));
    }

    /** An empty text matches every row. {@code fieldId} looks up a name as it was typed. */
    public static Expression parse(String text, Schema schema, ToIntFunction<String> fieldId) {
        var parser = new WhereParser(text, schema, fieldId);
        Expression result = text.isBlank() ? Expressions.alwaysTrue() : parser.either(false, 0);
        if (!parser.tokens.isEmpty()) {
            throw parser.expected("AND, OR or the end");
        }
        return result;
    }

    // A NOT is carried down to the comparisons, where it can be given SQL's meaning.
    private Expression either(boolean not, int depth) {
        List<Expression> parts = new ArrayList<>();
        do {
            parts.add(both(not, depth));
        } while (take("OR"));
        return joinAll(not, parts);
    }

    private Expression both(boolean not, int depth) {
        List<Expression> parts = new ArrayList<>();
        do {
            parts.add(single(not, depth));
        } while (take("AND"));
        return joinAll(!not, parts);
    }

    /** By halves, since Java's serialization runs out of stack on a chain of several hundred. */
    private Expression joinAll(boolean and, List<Expression> parts) {
        int half = (parts.size() + 1) / 2;
        return parts.size() == 1
                ? parts.get(0)
                : join(and, joinAll(and, parts.subList(0, half)), joinAll(and, parts.subList(half, parts.size())));
    }

    private Expression single(boolean not, int depth) {
        if (depth > DEEPEST || comparisons > MOST_COMPARISONS) {
            throw new IllegalArgumentException(
                    "Cannot read --where: it nests deeper than %s or has more than %s comparisons. Use IN for long lists."
                            .formatted(DEEPEST, MOST_COMPARISONS));
        }
        if (take("NOT")) {
            return single(!not, depth + 1);
        }
        if (take("(")) {
            Expression inner = either(not, depth + 1);
            expect(")");
            return inner;
        }
        comparisons++;
        return condition(not, schema.findField(fieldId.applyAsInt(column())));
    }

    private Expression condition(boolean outerNot, Types.NestedField field) {
        String name = schema.findColumnName(field.fieldId());
        if (take("IS")) {
            boolean not = outerNot ^ take("NOT");
            expect("NULL");
            return not ? Expressions.notNull(name) : Expressions.isNull(name);
        }
        Operation comparison = COMPARISONS.get(tokens.isEmpty() ? "" : tokens.peek());
        if (comparison != null) {
            tokens.remove();
            return compare(outerNot, comparison, name, List.of(value(field)));
        }
        boolean not = outerNot ^ take("NOT");
        if (take("IN")) {
            expect("(");
            List<Object> values = new ArrayList<>();
            do {
                values.add(value(field));
            } while (take(","));
            expect(")");
            return compare(not, Operation.IN, name, values);
        }
        if (take("BETWEEN")) {
            Expression low = compare(not, Operation.GT_EQ, name, List.of(value(field)));
            expect("AND");
            return join(!not, low, compare(not, Operation.LT_EQ, name, List.of(value(field))));
        }
        if (take("LIKE")) {
            if (!(value(field) instanceof String pattern) || !pattern.matches("[^%_]*%")) {
                throw new IllegalArgumentException(
                        "Cannot read --where \"%s\": LIKE takes a text column and a prefix with no _ in it, such as 'abc%%'."
                                .formatted(text));
            }
            return compare(not, Operation.STARTS_WITH, name, List.of(pattern.substring(0, pattern.length() - 1)));
        }
        if (field.type() instanceof Types.BooleanType && not == outerNot) {
            return compare(not, Operation.EQ, name, List.of(true));
        }
        throw expected("a comparison, IN, BETWEEN, LIKE or IS NULL");
    }

    private static Expression compare(boolean not, Operation op, String name, List<Object> values) {
        return Expressions.and(
                Expressions.notNull(name),
                Expressions.predicate(not ? op.negate() : op, Expressions.ref(name), values));
    }

    private static Expression join(boolean and, Expression left, Expression right) {
        return and ? Expressions.and(left, right) : Expressions.or(left, right);
    }

    private String column() {
        String token = tokens.peek();
        if (token == null || !token.matches("(?s)[\"`].+|[\\p{L}_].*")) {
            throw expected("a column");
        }
        String name = unquoted(tokens.remove());
        return take(".") ? name + "." + column() : name;
    }

    private Object value(Types.NestedField field) {
        var unused = take("DATE") || take("TIMESTAMP") || take("TIME");
        String token = tokens.peek();
        if (token == null || !token.matches("(?is)'.*'|[-+.\\d].*|true|false")) {
            throw expected(
                    "NULL".equalsIgnoreCase(token)
                            ? "IS NULL, since no value equals null,"
                            : "a number, or a text in single quotes,");
        }
        return Values.parse(unquoted(tokens.remove()), field);
    }

    private static String unquoted(String token) {
        String quote = token.substring(0, 1);
        return "'\"`".contains(quote) ? token.substring(1, token.length() - 1).replace(quote + quote, quote) : token;
    }

    private boolean take(String word) {
        return word.equalsIgnoreCase(tokens.peek()) && tokens.poll() != null;
    }

    private void expect(String word) {
        if (!take(word)) {
            throw expected(word);
        }
    }

    private IllegalArgumentException expected(String what) {
        return new IllegalArgumentException("Cannot read --where \"%s\": expected %s %s."
                .formatted(text, what, tokens.isEmpty() ? "at the end" : "at " + tokens.peek()));
    }
}
