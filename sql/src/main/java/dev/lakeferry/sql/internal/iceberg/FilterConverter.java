package dev.lakeferry.sql.internal.iceberg;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.NestedFieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Turns a SQL condition into an Iceberg filter that keeps every row which the condition keeps, and perhaps more. What
 * it cannot be sure of becomes "always true".
 */
final class FilterConverter {
    private static final Map<FunctionDefinition, Operation> COMPARISONS = Map.of(
            BuiltInFunctionDefinitions.EQUALS, Operation.EQ,
            BuiltInFunctionDefinitions.NOT_EQUALS, Operation.NOT_EQ,
            BuiltInFunctionDefinitions.LESS_THAN, Operation.LT,
            BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL, Operation.LT_EQ,
            BuiltInFunctionDefinitions.GREATER_THAN, Operation.GT,
            BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL, Operation.GT_EQ);

    private final Schema schema;
    private final List<String> fields;
    private final List<List<String>> paths;

    /** Conditions name the produced {@code fields}, which lie at these {@code paths} in the table. */
    FilterConverter(Schema schema, List<String> fields, List<List<String>> paths) {
        this.schema = schema;
        this.fields = fields;
        this.paths = paths;
    }

    Expression convert(ResolvedExpression condition) {
        return convert(condition, true);
    }

    /** For the rows where the condition has this value. Where it is unknown, it has neither. */
    private Expression convert(ResolvedExpression condition, boolean value) {
        if (!(condition instanceof CallExpression call)) {
            return onColumn(condition, name -> Expressions.equal(name, value));
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> arguments = call.getResolvedChildren();
        if (function.equals(BuiltInFunctionDefinitions.AND) || function.equals(BuiltInFunctionDefinitions.OR)) {
            List<Expression> parts =
                    arguments.stream().map(part -> convert(part, value)).toList();
            return function.equals(BuiltInFunctionDefinitions.AND) == value
                    ? join(parts, Expressions::and)
                    : anyOf(parts);
        }
        if (function.equals(BuiltInFunctionDefinitions.NOT)) {
            return convert(arguments.get(0), !value);
        }
        if (function.equals(BuiltInFunctionDefinitions.IS_NULL)
                || function.equals(BuiltInFunctionDefinitions.IS_NOT_NULL)) {
            boolean isNull = function.equals(BuiltInFunctionDefinitions.IS_NULL) == value;
            return onColumn(arguments.get(0), name -> isNull ? Expressions.isNull(name) : Expressions.notNull(name));
        }
        if (function.equals(BuiltInFunctionDefinitions.LIKE) && value && arguments.size() == 2) {
            String prefix = arguments.get(1) instanceof ValueLiteralExpression pattern
                    ? pattern.getValueAs(String.class).orElse("").replaceFirst("(?s)[^\\p{L}\\p{N} :/-].*", "")
                    : "";
            return prefix.isEmpty()
                    ? Expressions.alwaysTrue()
                    : onColumn(arguments.get(0), name -> Expressions.startsWith(name, prefix));
        }
        Operation comparison = COMPARISONS.get(function);
        if (comparison == null) {
            return Expressions.alwaysTrue();
        }
        Operation op = value ? comparison : comparison.negate();
        if (arguments.get(1) instanceof ValueLiteralExpression literal) {
            return onColumn(arguments.get(0), name -> Comparisons.of(name, schema.findType(name), op, literal));
        }
        return arguments.get(0) instanceof ValueLiteralExpression literal
                ? onColumn(arguments.get(1), name -> Comparisons.of(name, schema.findType(name), op.flipLR(), literal))
                : Expressions.alwaysTrue();
    }

    /** The filter on the column that the operand is, if that is one of a plain type. */
    private Expression onColumn(ResolvedExpression operand, Function<String, Expression> filter) {
        List<String> names;
        if (operand instanceof FieldReferenceExpression field) {
            names = List.of(field.getName());
        } else if (operand instanceof NestedFieldReferenceExpression nested) {
            names = List.of(nested.getFieldNames());
        } else if (operand instanceof CallExpression call && widens(call)) {
            return onColumn(call.getResolvedChildren().get(0), filter);
        } else {
            return Expressions.alwaysTrue();
        }
        int index = fields.indexOf(names.get(0));
        if (index < 0) {
            return Expressions.alwaysTrue();
        }
        String name =
                Stream.concat(paths.get(index).stream(), names.stream().skip(1)).collect(Collectors.joining("."));
        Types.NestedField column = schema.findField(name);
        return column != null
                        && column.type().isPrimitiveType()
                        && column.type().typeId() != Type.TypeID.UNKNOWN
                        && schema.accessorForField(column.fieldId()) != null
                ? filter.apply(name)
                : Expressions.alwaysTrue();
    }

    /** Flink casts a column to compare it with a wider literal. These casts change no value. */
    private static boolean widens(CallExpression call) {
        if (!call.getFunctionDefinition().equals(BuiltInFunctionDefinitions.CAST)) {
            return false;
        }
        LogicalType from = call.getResolvedChildren().get(0).getOutputDataType().getLogicalType();
        LogicalType to = call.getOutputDataType().getLogicalType();
        return (from instanceof IntType && to instanceof BigIntType)
                || (from instanceof DecimalType narrow
                        && to instanceof DecimalType wide
                        && wide.getScale() >= narrow.getScale()
                        && wide.getPrecision() - wide.getScale() >= narrow.getPrecision() - narrow.getScale());
    }

    /** Flink spells IN as a long OR. As a set it costs one look-up for each row. */
    private static Expression anyOf(List<Expression> parts) {
        Map<String, List<Object>> sets = new LinkedHashMap<>();
        List<Expression> rest = new ArrayList<>();
        for (Expression part : parts) {
            if (part instanceof UnboundPredicate<?> equal
                    && (equal.op() == Operation.EQ || equal.op() == Operation.IN)) {
                equal.literals()
                        .forEach(literal -> sets.computeIfAbsent(equal.ref().name(), name -> new ArrayList<>())
                                .add(literal.value()));
            } else {
                rest.add(part);
            }
        }
        sets.forEach((name, values) -> rest.add(Expressions.in(name, values)));
        return join(rest, Expressions::or);
    }

    /** As a balanced tree, since Iceberg walks a filter by recursion. */
    private static Expression join(List<Expression> parts, BinaryOperator<Expression> operator) {
        int half = parts.size() / 2;
        return half == 0
                ? parts.get(0)
                : operator.apply(
                        join(parts.subList(0, half), operator), join(parts.subList(half, parts.size()), operator));
    }
}
