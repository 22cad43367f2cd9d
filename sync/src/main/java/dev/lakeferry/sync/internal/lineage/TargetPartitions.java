package dev.lakeferry.sync.internal.lineage;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.engine.SnapshotFiles.Listed;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.table.DerivedColumn;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.NewTarget;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import java.time.LocalDateTime;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/** Tells which partition of the target a source file's rows go to, where its own partition decides that. Not thread-safe. */
final class TargetPartitions {
    private final ReadSpec read;
    private final List<Integer> ids;
    private final List<DerivedColumn> derived;
    private final TargetEncoder encoder;
    private final Map<Long, Optional<BinaryRow>> known = new HashMap<>();

    TargetPartitions(ReadSpec read, TableSchema schema) {
        MirroredColumns columns = requireNonNull(MirroredColumns.of(schema));
        this.read = read;
        this.ids = columns.idsOf(schema.partitionKeys()).stream()
                .filter(id -> !DerivedColumn.isDerived(id))
                .toList();
        this.derived = columns.derived();
        this.encoder = new TargetEncoder(read, schema);
    }

    /** Null if the rows may lie in several. */
    @Nullable
    BinaryRow of(Listed file) {
        return known.computeIfAbsent(file.partitionId(), id -> sampleRow(file).map(encoder::partitionOf))
                .orElse(null);
    }

    private Optional<RowData> sampleRow(Listed file) {
        // A delete is the one kind of row that the encoder takes with its other columns empty.
        var row = new GenericRowData(RowKind.DELETE, read.output().columns().size());
        // From the coarsest, since a finer column of the same source needs the finer time.
        for (DerivedColumn column : derived.stream()
                .sorted(Comparator.comparing(DerivedColumn::unit).reversed())
                .toList()) {
            if (!setTime(row, column, file) && !setConstant(row, column.sourceId(), file.task())) {
                return Optional.empty();
            }
        }
        return ids.stream().allMatch(id -> setConstant(row, id, file.task())) ? Optional.of(row) : Optional.empty();
    }

    private boolean setConstant(GenericRowData row, int id, FileTask task) {
        Type type = read.output().findType(id);
        if (!task.constants().containsKey(id) || !NewTarget.PARTITION_TYPES.contains(type.typeId())) {
            return false;
        }
        Object value = Conversions.fromByteBuffer(type, task.constants().get(id));
        row.setField(
                read.indexOf(id), value instanceof CharSequence text ? StringData.fromString(text.toString()) : value);
        return true;
    }

    /** A source partition by time lies in one derived partition of the same or a longer unit. */
    private boolean setTime(GenericRowData row, DerivedColumn column, Listed file) {
        List<PartitionField> fields = file.spec().fields();
        for (int i = 0; i < fields.size(); i++) {
            DerivedColumn.Unit unit =
                    DerivedColumn.Unit.of(fields.get(i).transform().toString());
            // Old Iceberg writers put times before 1970 one partition too late.
            if (fields.get(i).sourceId() == column.sourceId()
                    && unit != null
                    && unit.compareTo(column.unit()) <= 0
                    && file.partition().get(i, Object.class) instanceof Integer ordinal
                    && ordinal > 0) {
                LocalDateTime start = unit.start(ordinal);
                boolean date = read.output().findType(column.sourceId()).typeId() == Type.TypeID.DATE;
                row.setField(
                        read.indexOf(column.sourceId()),
                        date
                                ? (Object) Math.toIntExact(start.toLocalDate().toEpochDay())
                                : TimestampData.fromLocalDateTime(start));
                return true;
            }
        }
        return false;
    }
}
