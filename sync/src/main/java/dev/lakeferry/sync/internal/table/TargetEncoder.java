package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.source.model.ReadSpec;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/** Encodes the source's rows as the target stores them, with its derived columns. Sync and verify use it. Not thread-safe. */
@Internal
public final class TargetEncoder {
    private static final long MILLIS_PER_HOUR = 3_600_000;
    private static final int HOURS_PER_DAY = 24;

    private final RowRouter router;
    private final List<Derivation> derivations = new ArrayList<>();
    private final GenericRowData derived;
    private final JoinedRowData joined = new JoinedRowData();

    public TargetEncoder(ReadSpec read, TableSchema schema) {
        List<RowType.RowField> fields = new ArrayList<>(read.rowType().getFields());
        for (DerivedColumn column : requireNonNull(MirroredColumns.of(schema)).derived()) {
            int position = read.indexOf(column.sourceId());
            derivations.add(new Derivation(
                    column.unit(),
                    RowData.createFieldGetter(fields.get(position).getType().copy(true), position)));
            fields.add(new RowType.RowField(column.name(), new VarCharType(VarCharType.MAX_LENGTH)));
        }
        this.router = new RowRouter(new RowType(fields), schema);
        this.derived = new GenericRowData(derivations.size());
    }

    /** Hands over each row of the batch, valid during the call, and recycles the batch. */
    public <E extends Exception> void encode(SplitBatches.Batch<RowData> batch, ThrowingConsumer<BinaryRow, E> each)
            throws E {
        BundleRecords bundle = bundle(batch);
        if (bundle != null) {
            for (InternalRow row : bundle) {
                each.accept((BinaryRow) row);
            }
        } else {
            for (RowData row = batch.next(); row != null; row = batch.next()) {
                each.accept(encode(row));
            }
        }
        batch.recycle();
    }

    /** Writes the batch to a table with no buckets, and recycles it. */
    public void write(SplitBatches.Batch<RowData> batch, BucketWriters writers) throws Exception {
        BundleRecords bundle = bundle(batch);
        if (bundle != null && writers.append(bundle)) {
            batch.recycle();
        } else {
            encode(batch, row -> writers.write(row, BucketMode.UNAWARE_BUCKET));
        }
    }

    private @Nullable BundleRecords bundle(SplitBatches.Batch<RowData> batch) {
        ColumnarRows columns = derivations.isEmpty() ? batch.columns() : null;
        return columns == null ? null : router.bundle(columns);
    }

    /** See {@link RowRouter#routeEncoded}. */
    public WriterInput route(BinaryRow encoded) {
        return router.routeEncoded(encoded);
    }

    /** The result is valid until the next call. */
    public BinaryRow encode(RowData row) {
        return router.encode(whole(row));
    }

    public BinaryRow partitionOf(RowData row) {
        return router.partitionOf(whole(row));
    }

    private RowData whole(RowData row) {
        if (derivations.isEmpty()) {
            return row;
        }
        for (int i = 0; i < derivations.size(); i++) {
            derived.setField(i, derivations.get(i).of(row));
        }
        joined.setRowKind(row.getRowKind());
        return joined.replace(row, derived);
    }

    /** Neighbouring rows tend to share their hour, so the last text is kept. */
    private static final class Derivation {
        private final DerivedColumn.Unit unit;
        private final RowData.FieldGetter source;
        private long hour;
        private @Nullable StringData text;

        Derivation(DerivedColumn.Unit unit, RowData.FieldGetter source) {
            this.unit = unit;
            this.source = source;
        }

        @Nullable
        StringData of(RowData row) {
            Object value = source.getFieldOrNull(row);
            if (value == null) {
                return null;
            }
            long next = value instanceof TimestampData time
                    ? Math.floorDiv(time.getMillisecond(), MILLIS_PER_HOUR)
                    : (long) (Integer) value * HOURS_PER_DAY;
            if (text == null || next != hour) {
                hour = next;
                text = StringData.fromString(unit.text(next));
            }
            return text;
        }
    }
}
