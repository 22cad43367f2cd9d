package dev.lakeferry.sink.internal.before;

import dev.lakeferry.common.Names;
import dev.lakeferry.sink.engine.RowRouter;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.sort.hilbert.HilbertIndexer;
import org.apache.paimon.sort.zorder.ZIndexer;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** The key that rows are clustered by: the {@code clustering.columns} themselves, or their place on a curve. Not thread-safe. */
@Internal
public final class ClusterKey {
    private final RowType type;
    private final Function<InternalRow, BinaryRow> key;

    /** Refuses a column that the table lacks, or that has no order. */
    public ClusterKey(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        List<String> columns = options.clusteringColumns();
        RowType rowType = schema.logicalRowType();
        columns.forEach(column -> requireOrdered(rowType, column));
        CoreOptions.OrderType strategy = options.clusteringStrategy(columns.size());
        if (strategy == CoreOptions.OrderType.ZORDER) {
            var curve = new ZIndexer(rowType, columns, options.varTypeSize());
            curve.open();
            this.type = RowType.of(DataTypes.BYTES());
            this.key = onCurve(type, curve::index);
        } else if (strategy == CoreOptions.OrderType.HILBERT) {
            var curve = new HilbertIndexer(rowType, columns);
            curve.open();
            this.type = RowType.of(DataTypes.BYTES());
            this.key = onCurve(type, curve::index);
        } else {
            this.type = rowType.project(columns);
            this.key = CodeGenUtils.newProjection(rowType, columns)::apply;
        }
    }

    /** Only a table with neither a key nor buckets is clustered, and not if a job of its own does that. */
    public static boolean isOn(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        return !options.clusteringColumns().isEmpty()
                && RowRouter.mode(schema) == BucketMode.BUCKET_UNAWARE
                && (!options.clusteringIncrementalEnabled() || options.clusteringIncrementalOptimizeWrite());
    }

    public RowType type() {
        return type;
    }

    /** Valid until the next call. */
    public BinaryRow of(InternalRow row) {
        return key.apply(row);
    }

    public Comparator<InternalRow> order() {
        return CodeGenUtils.newRecordComparator(type.getFieldTypes());
    }

    private static Function<InternalRow, BinaryRow> onCurve(RowType type, Function<InternalRow, byte[]> curve) {
        var serializer = new InternalRowSerializer(type);
        return row -> serializer.toBinaryRow(GenericRow.of((Object) curve.apply(row)));
    }

    private static void requireOrdered(RowType rowType, String column) {
        List<String> names = rowType.getFieldNames();
        if (!names.contains(column)) {
            throw new IllegalArgumentException(
                    "Cannot cluster by '%s': it is not one of %s.%s Correct clustering.columns."
                            .formatted(column, names, Names.hint(column, names)));
        }
        DataType type = rowType.getField(column).type();
        if (type.is(DataTypeFamily.CONSTRUCTED) || type.is(DataTypeRoot.VARIANT)) {
            throw new IllegalArgumentException(
                    "Cannot cluster by '%s': a %s has no order. Take it out of clustering.columns."
                            .formatted(column, type));
        }
    }
}
