package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.Refusal;
import java.math.BigDecimal;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.types.Row;
import org.apache.flink.util.function.SerializableFunction;
import org.jspecify.annotations.Nullable;

/** Turns the {@link Row}s of {@code PaimonSink.forRows} into Flink's internal rows, with their row kind. */
@Internal
public final class RowConverter implements SerializableFunction<Row, RowData> {
    private static final long serialVersionUID = 1L;

    private final RowType type;

    /** The columns with a value that Flink's converter would round, or turn into null, and say nothing. */
    private final int[] checked;

    private transient @Nullable DataStructureConverter<Object, Object> converter;

    public RowConverter(RowType type) {
        this.type = type;
        this.checked = IntStream.range(0, type.getFieldCount())
                .filter(i -> LogicalTypeChecks.hasNested(
                        type.getTypeAt(i),
                        nested -> nested.isAnyOf(LogicalTypeRoot.DECIMAL, LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE)))
                .toArray();
    }

    /** Fields are taken by position, so this refuses a stream that names them in another order. */
    public void check(TypeInformation<?> stream) {
        List<String> names = stream instanceof RowTypeInfo row
                ? List.of(row.getFieldNames())
                : stream instanceof DataTypeQueryable typed ? DataType.getFieldNames(typed.getDataType()) : List.of();
        for (int i = 0; i < names.size(); i++) {
            int declared = type.getFieldIndex(names.get(i));
            if (names.size() != type.getFieldCount() || (declared >= 0 && declared != i)) {
                throw new IllegalArgumentException(
                        "Cannot write rows of the fields %s as the columns %s. Give forRows the stream's fields, in their order."
                                .formatted(names, type.getFieldNames()));
            }
        }
    }

    @Override
    public RowData apply(Row row) {
        if (converter == null) {
            converter = DataStructureConverters.getConverter(TypeConversions.fromLogicalToDataType(type));
            converter.open(Thread.currentThread().getContextClassLoader());
        }
        if (row.getArity() > type.getFieldCount()
                || (row.getFieldNames(false) == null && row.getArity() != type.getFieldCount())) {
            throw new Refusal("Cannot write a row of %s fields as the columns %s. Give it one field for each."
                    .formatted(row.getArity(), type.getFieldNames()));
        }
        for (int i : checked) {
            requireExact(
                    field(row, type, i),
                    type.getTypeAt(i),
                    type.getFields().get(i).getName());
        }
        return (RowData) converter.toInternal(row);
    }

    private static @Nullable Object field(Row row, RowType type, int position) {
        return row.getFieldNames(false) == null
                ? row.getField(position)
                : row.getField(type.getFields().get(position).getName());
    }

    private static void requireExact(@Nullable Object value, LogicalType type, String column) {
        if (value instanceof Row row && type instanceof RowType fields) {
            for (int i = 0; i < fields.getFieldCount(); i++) {
                requireExact(field(row, fields, i), fields.getTypeAt(i), column);
            }
        } else if (value instanceof Object[] elements && type instanceof ArrayType array) {
            Arrays.stream(elements).forEach(element -> requireExact(element, array.getElementType(), column));
        } else if (value instanceof Map<?, ?> entries) {
            // A multiset has only the type of its keys.
            List<LogicalType> types = type.getChildren();
            entries.forEach((key, entry) -> {
                requireExact(key, types.get(0), column);
                requireExact(entry, types.get(types.size() - 1), column);
            });
        } else if ((value instanceof BigDecimal number && type instanceof DecimalType decimal && !fits(number, decimal))
                || (value instanceof LocalTime time && time.toNanoOfDay() % 1_000_000 != 0)) {
            throw new Refusal(
                    "Cannot write %s to column '%s': %s has too few digits for it. Round it first, or widen the column."
                            .formatted(value, column, type.copy(true).asSummaryString()));
        }
    }

    private static boolean fits(BigDecimal number, DecimalType type) {
        BigDecimal plain = number.stripTrailingZeros();
        return number.signum() == 0
                || (plain.scale() <= type.getScale()
                        && plain.precision() - plain.scale() <= type.getPrecision() - type.getScale());
    }
}
