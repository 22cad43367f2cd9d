package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.table.DerivedColumn;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.NewTarget;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/** Tells which partition of the target a source file's rows go to, where its own partition decides that. */
final class TargetPartitions implements StepPlanner.Partitioning<BinaryRow> {
    private final ReadSpec read;
    private final List<Integer> ids;

    private final TargetEncoder router;
    private final boolean replaceable;

    TargetPartitions(ReadSpec read, TableSchema schema) {
        this.read = read;
        this.ids = requireNonNull(MirroredColumns.of(schema)).idsOf(schema.partitionKeys());
        this.router = new TargetEncoder(read, schema);
        // A bucket's writer builds on the files that it has, so it cannot replace some partitions and add to others.
        this.replaceable = RowRouter.mode(schema) == BucketMode.BUCKET_UNAWARE
                && !schema.partitionKeys().isEmpty();
    }

    @Override
    public boolean replaceable() {
        return replaceable;
    }

    @Override
    public boolean decidedBy(PartitionSpec spec) {
        return ids.stream()
                .allMatch(id -> spec.getFieldsBySourceId(id).stream()
                        .anyMatch(field -> field.transform().isIdentity()));
    }

    @Override
    public @Nullable BinaryRow of(FileTask task) {
        // A delete is the one kind of row that the encoder takes with its other columns empty.
        var row = new GenericRowData(RowKind.DELETE, read.output().columns().size());
        for (int id : ids) {
            Type type = read.output().findType(id);
            if (DerivedColumn.isDerived(id)
                    || !task.constants().containsKey(id)
                    || !NewTarget.PARTITION_TYPES.contains(type.typeId())) {
                return null;
            }
            Object value = Conversions.fromByteBuffer(type, task.constants().get(id));
            row.setField(
                    read.indexOf(id),
                    value instanceof CharSequence text ? StringData.fromString(text.toString()) : value);
        }
        return router.partitionOf(row);
    }
}
