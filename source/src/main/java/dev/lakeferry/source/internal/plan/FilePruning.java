package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.filter.ColumnStats;
import dev.lakeferry.source.internal.filter.RowFilter;
import dev.lakeferry.source.model.ReadSpec;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.BoundTransform;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Decides, for one partition spec, whether a manifest or a data file can hold a row that passes the filter. */
final class FilePruning {
    private final PartitionSpec spec;
    private final ManifestStats stats;
    private final Predicate<Statistics> mayMatch;

    /** The statistics of a manifest or a file: by position in the spec, and by field id. */
    private record Statistics(IntFunction<ColumnStats> partition, IntFunction<ColumnStats> column) {}

    FilePruning(ReadSpec read, PartitionSpec spec, ManifestStats stats) {
        this.spec = spec;
        this.stats = stats;
        // Bound to field ids, so a column that is renamed while the job runs still prunes right.
        this.mayMatch = RowFilter.compile(read.table().asStruct(), read.filter(), this::test);
    }

    boolean mayMatch(ManifestFile manifest) {
        return mayMatch.test(
                new Statistics(position -> stats.summary(manifest, spec, position), id -> ColumnStats.UNKNOWN));
    }

    boolean mayMatch(DataFile file) {
        return mayMatch.test(
                new Statistics(position -> stats.partition(file, spec, position), id -> stats.column(file, id)));
    }

    private Predicate<Statistics> test(BoundPredicate<?> predicate) {
        int id = predicate.ref().fieldId();
        Predicate<Statistics> test = statistics -> true;
        if (!predicate.ref().type().equals(spec.schema().findType(id))) {
            return test;
        }
        for (int i = 0; i < spec.fields().size(); i++) {
            int position = i;
            if (spec.fields().get(i).sourceId() == id && stats.certain(spec, i)) {
                Predicate<ColumnStats> ofField =
                        test(predicate, spec.fields().get(i).transform());
                test = test.and(
                        statistics -> ofField.test(statistics.partition().apply(position)));
            }
        }
        return predicate.term() instanceof BoundReference<?>
                ? test.and(statistics -> statistics.column().apply(id).mayMatch(predicate))
                : test;
    }

    /** What the values of a partition field must allow, for the predicate to hold on its source column. */
    private static Predicate<ColumnStats> test(BoundPredicate<?> predicate, Transform<?, ?> transform) {
        String name = transform.toString();
        boolean ofTime = name.matches("year|month|day|hour");
        Operation op = predicate.op();
        if (predicate.term() instanceof BoundTransform<?, ?> term) {
            boolean same = term.transform().toString().equals(name);
            return partition -> !same || (ofTime ? partition.asTimeTransform() : partition).mayMatch(predicate);
        }
        if (transform.isIdentity() || op == Operation.IS_NULL || op == Operation.NOT_NULL) {
            return partition -> partition.mayMatch(predicate);
        }
        Operation projected = project(op, transform);
        List<Object> literals = transformed(predicate, transform);
        if (projected == null
                || mayOverflow(predicate, name)
                || literals.stream().anyMatch(literal -> ofTime && !ColumnStats.isPlainTime(literal))) {
            return any -> true;
        }
        return partition -> (ofTime ? partition.asTimeTransform() : partition).mayHoldValue(projected, literals);
    }

    /** Truncating one of the very smallest integers overflows, and puts its row among the largest. */
    private static boolean mayOverflow(BoundPredicate<?> predicate, String transform) {
        Type type = predicate.ref().type();
        if (!transform.startsWith("truncate")
                || !(type instanceof Types.IntegerType || type instanceof Types.LongType)) {
            return false;
        }
        // A long may have been an int when the file was written.
        long safe = Integer.MIN_VALUE + Long.parseLong(transform.replaceAll("\\D", ""));
        return predicate.op() == Operation.LT
                || predicate.op() == Operation.LT_EQ
                || RowFilter.literals(predicate).stream().anyMatch(literal -> ((Number) literal).longValue() < safe);
    }

    /** The relation that holds between the transformed values, if any is certain. */
    private static @Nullable Operation project(Operation op, Transform<?, ?> transform) {
        boolean ordered = transform.preservesOrder();
        return switch (op) {
            case EQ, IN -> op;
            case LT, LT_EQ -> ordered ? Operation.LT_EQ : null;
            case GT, GT_EQ -> ordered ? Operation.GT_EQ : null;
            case STARTS_WITH -> ordered ? op : null;
            default -> null;
        };
    }

    @SuppressWarnings("unchecked") // The transform takes the column's type, to which the literals are bound.
    private static List<Object> transformed(BoundPredicate<?> predicate, Transform<?, ?> transform) {
        Function<Object, Object> function =
                ((Transform<Object, Object>) transform).bind(predicate.ref().type());
        return RowFilter.literals(predicate).stream().map(function).toList();
    }
}
