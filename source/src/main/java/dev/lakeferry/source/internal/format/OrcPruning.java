package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.internal.filter.ColumnStats;
import dev.lakeferry.source.internal.filter.RowFilter;
import java.io.IOException;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.orc.ColumnStatistics;
import org.apache.orc.DateColumnStatistics;
import org.apache.orc.DecimalColumnStatistics;
import org.apache.orc.IntegerColumnStatistics;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.StringColumnStatistics;
import org.apache.orc.StripeStatistics;
import org.apache.orc.TimestampColumnStatistics;
import org.apache.orc.TypeDescription;
import org.jspecify.annotations.Nullable;

/** Decides from an ORC stripe's statistics whether it can hold a row that passes the filter. */
final class OrcPruning {
    private final Reader file;
    private final Schema schema;
    private final List<StripeStatistics> statistics;
    private final Predicate<Integer> mayMatch;

    private record Bounds(Object lower, Object upper) {}

    OrcPruning(Reader file, Map<Integer, TypeDescription> columns, Projection projection, FieldBinding binding)
            throws IOException {
        this.file = file;
        this.schema = projection.schema();
        // Older writers got the bounds of strings, timestamps or decimals wrong.
        boolean used = file.getWriterVersion().includes(OrcFile.WriterVersion.ORC_517)
                && projection.pruning().op() != Expression.Operation.TRUE;
        this.statistics = used ? file.getStripeStatistics() : List.of();
        this.mayMatch = RowFilter.compile(schema.asStruct(), projection.pruning(), predicate -> {
            NestedField field = predicate.ref().field();
            // The file says nothing of a column that comes from the partition or a default.
            if (!(predicate.term() instanceof BoundReference<?>) || !binding.isStored(field)) {
                return stripe -> true;
            }
            int column = requireNonNull(columns.get(field.fieldId())).getId();
            return stripe -> stats(stripe, field, column).mayMatch(predicate);
        });
    }

    boolean mayMatch(int stripe) {
        return stripe >= statistics.size() || mayMatch.test(stripe);
    }

    private ColumnStats stats(int stripe, NestedField field, int index) {
        long rows = file.getStripes().get(stripe).getNumberOfRows();
        ColumnStatistics column = statistics.get(stripe).getColumnStatistics()[index];
        Bounds bounds = column.getNumberOfValues() == 0 ? null : bounds(field.type(), column);
        // A writer that keeps no statistics leaves a count of no values, and no mark of a null.
        boolean counted = column.getNumberOfValues() > 0 || column.hasNull();
        return ColumnStats.of(
                schema,
                field.fieldId(),
                new ColumnStats.Recorded(
                        FileFormat.ORC,
                        rows,
                        counted ? rows - column.getNumberOfValues() : null,
                        null,
                        bounds == null ? null : Conversions.toByteBuffer(field.type(), bounds.lower()),
                        bounds == null ? null : Conversions.toByteBuffer(field.type(), bounds.upper())));
    }

    private static @Nullable Bounds bounds(Type type, ColumnStatistics column) {
        if (column instanceof IntegerColumnStatistics numbers) {
            long lower = numbers.getMinimum();
            long upper = numbers.getMaximum();
            return switch (type.typeId()) {
                case INTEGER ->
                    lower == (int) lower && upper == (int) upper ? new Bounds((int) lower, (int) upper) : null;
                case LONG, TIME -> new Bounds(lower, upper);
                default -> null;
            };
        } else if (column instanceof DateColumnStatistics dates && type.typeId() == Type.TypeID.DATE) {
            return new Bounds((int) dates.getMinimumDayOfEpoch(), (int) dates.getMaximumDayOfEpoch());
        } else if (column instanceof StringColumnStatistics strings
                && type.typeId() == Type.TypeID.STRING
                && strings.getMinimum() != null
                && strings.getMaximum() != null) {
            return new Bounds(strings.getMinimum(), strings.getMaximum());
        } else if (column instanceof DecimalColumnStatistics decimals
                && type instanceof Types.DecimalType decimal
                && decimals.getMinimum() != null
                && decimals.getMaximum() != null) {
            return new Bounds(
                    decimals.getMinimum().bigDecimalValue().setScale(decimal.scale(), RoundingMode.FLOOR),
                    decimals.getMaximum().bigDecimalValue().setScale(decimal.scale(), RoundingMode.CEILING));
        } else if (column instanceof TimestampColumnStatistics times
                && type.typeId() == Type.TypeID.TIMESTAMP
                && times.getMinimumUTC() != null
                && times.getMaximumUTC() != null) {
            long lower = times.getMinimumUTC().getTime();
            long upper = times.getMaximumUTC().getTime();
            boolean fits = lower > Long.MIN_VALUE / 1000 && upper < Long.MAX_VALUE / 1000;
            return fits ? new Bounds(lower * 1000, upper * 1000) : null;
        }
        return null;
    }
}
