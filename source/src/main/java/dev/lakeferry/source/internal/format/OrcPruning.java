package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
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
    /** ORC keeps a timestamp's bounds in milliseconds, and can shift one just before 1970 by a second. */
    private static final long SLACK_MILLIS = 1001;

    private final Reader file;
    private final Map<NestedField, Integer> filtered = new HashMap<>();
    private final InclusiveMetricsEvaluator evaluator;
    private final List<StripeStatistics> statistics;

    private record Bounds(Object lower, Object upper) {}

    OrcPruning(Reader file, Map<Integer, TypeDescription> columns, Projection projection, FieldBinding binding)
            throws IOException {
        this.file = file;
        // Older writers got the bounds of strings, timestamps or decimals wrong.
        boolean trusted = file.getWriterVersion().includes(OrcFile.WriterVersion.ORC_517);
        Expression filter = SafePruning.of(projection, field -> {
            boolean usable = trusted && binding.isStored(field);
            if (usable) {
                filtered.put(field, requireNonNull(columns.get(field.fieldId())).getId());
            }
            return usable;
        });
        this.evaluator = new InclusiveMetricsEvaluator(projection.schema(), filter);
        this.statistics = filtered.isEmpty() ? List.of() : file.getStripeStatistics();
    }

    boolean mayMatch(int stripe) {
        if (stripe >= statistics.size()) {
            return true;
        }
        long rows = file.getStripes().get(stripe).getNumberOfRows();
        ColumnStatistics[] columns = statistics.get(stripe).getColumnStatistics();
        Map<Integer, Long> values = new HashMap<>();
        Map<Integer, Long> nulls = new HashMap<>();
        Map<Integer, ByteBuffer> lower = new HashMap<>();
        Map<Integer, ByteBuffer> upper = new HashMap<>();
        filtered.forEach((field, index) -> {
            ColumnStatistics column = columns[index];
            values.put(field.fieldId(), rows);
            nulls.put(field.fieldId(), rows - column.getNumberOfValues());
            Bounds bounds = column.getNumberOfValues() == 0 ? null : bounds(field.type(), column);
            if (bounds != null) {
                lower.put(field.fieldId(), Conversions.toByteBuffer(field.type(), bounds.lower()));
                upper.put(field.fieldId(), Conversions.toByteBuffer(field.type(), bounds.upper()));
            }
        });
        return evaluator.eval(DataFiles.builder(PartitionSpec.unpartitioned())
                .withPath("stripe")
                .withFormat(FileFormat.ORC)
                .withFileSizeInBytes(0)
                .withMetrics(new Metrics(rows, null, values, nulls, null, lower, upper))
                .build());
    }

    private static @Nullable Bounds bounds(Type type, ColumnStatistics column) {
        if (column instanceof IntegerColumnStatistics numbers) {
            return type.typeId() == Type.TypeID.INTEGER
                    ? new Bounds((int) numbers.getMinimum(), (int) numbers.getMaximum())
                    : new Bounds(numbers.getMinimum(), numbers.getMaximum());
        } else if (column instanceof DateColumnStatistics dates && type.typeId() == Type.TypeID.DATE) {
            return new Bounds((int) dates.getMinimumDayOfEpoch(), (int) dates.getMaximumDayOfEpoch());
        } else if (column instanceof StringColumnStatistics strings
                && strings.getMinimum() != null
                && strings.getMaximum() != null) {
            return new Bounds(strings.getMinimum(), strings.getMaximum());
        } else if (column instanceof DecimalColumnStatistics decimals
                && type instanceof Types.DecimalType decimal
                && decimals.getMinimum() != null
                && decimals.getMaximum() != null) {
            return new Bounds(
                    decimals.getMinimum().bigDecimalValue().setScale(decimal.scale()),
                    decimals.getMaximum().bigDecimalValue().setScale(decimal.scale()));
        } else if (column instanceof TimestampColumnStatistics times
                && type.typeId() == Type.TypeID.TIMESTAMP
                && times.getMinimumUTC() != null
                && times.getMaximumUTC() != null) {
            long lower = times.getMinimumUTC().getTime() - SLACK_MILLIS;
            long upper = times.getMaximumUTC().getTime() + SLACK_MILLIS;
            boolean fits = lower > Long.MIN_VALUE / 1000 && upper < Long.MAX_VALUE / 1000;
            return fits ? new Bounds(lower * 1000, upper * 1000) : null;
        }
        return null;
    }
}
