package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.write.BucketRouter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.SerializableFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.BucketMode;

/** Encodes each row once, next to its producer, and notes where it goes. From here on only bytes are shuffled. */
@SuppressWarnings("NullAway.Init") // Set in open().
final class RowEncodeFunction<T> extends RichMapFunction<T, WriterInput> {
    private static final long serialVersionUID = 1L;

    private final SinkPlan plan;
    private final SerializableFunction<T, RowData> converter;
    private final boolean dynamicBuckets;
    private transient RowEncoder encoder;
    private transient BucketRouter router;

    RowEncodeFunction(SinkPlan plan, SerializableFunction<T, RowData> converter) {
        this.plan = plan;
        this.converter = converter;
        this.dynamicBuckets = BucketRouter.mode(plan.schema()) == BucketMode.HASH_DYNAMIC;
    }

    @Override
    public void open(OpenContext context) {
        encoder = new RowEncoder(plan.rowType(), plan.schema());
        router = new BucketRouter(plan.schema());
    }

    @Override
    public WriterInput map(T value) {
        RowData converted = converter.apply(value);
        if (converted == null) {
            throw new Refusal("Cannot write to %s: the converter gave null. Filter such records out before the sink."
                    .formatted(plan.settings().table()));
        }
        BinaryRow row = encoder.encode(converted);
        router.of(row);
        return new WriterInput.Row(router.partitionHash(), dynamicBuckets ? router.keyHash() : router.bucket(), row);
    }
}
