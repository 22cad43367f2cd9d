package dev.lakeferry.source.testing;

import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.model.TimeMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The end of a test job. It holds the records that the job's state has seen, in order: a restore takes back those
 * after its checkpoint. It can also slow the job down, block it, and make it fail.
 */
public final class Probe {
    private static final Map<String, Probe> ALL = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();
    private final List<Integer> restores = new ArrayList<>();
    private List<String> records = new ArrayList<>();
    private int checkpointed;
    private int checkpoints;
    private volatile boolean slow;
    private volatile boolean blocked;
    private volatile boolean failing;

    public Probe() {
        ALL.put(id, this);
    }

    /** The source's rows as text, with the row kind in front unless it is an insert. */
    public static DataStream<String> text(
            StreamExecutionEnvironment env, IcebergSource<RowData> source, Schema schema) {
        return env.fromSource(source, WatermarkStrategy.noWatermarks(), "table")
                .uid("table")
                .map(new Text(schema));
    }

    /** Sends the stream here. The brake works on the stream's last operator, so a source that is chained feels it. */
    public Probe watch(DataStream<String> stream) {
        String key = id;
        stream.map(record -> ALL.get(key).brake(record))
                .map(new Keep(key))
                .uid("probe")
                .setParallelism(1)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(1);
        return this;
    }

    /** While it is on, each record takes a few milliseconds, and checkpoints fall between them. */
    public Probe slow(boolean on) {
        slow = on;
        return this;
    }

    /** While it is on, no record passes. */
    public Probe blocked(boolean on) {
        blocked = on;
        return this;
    }

    /** The next record or checkpoint fails its task. */
    public void failOnce() {
        failing = true;
    }

    public synchronized List<String> inOrder() {
        return List.copyOf(records);
    }

    public List<String> sorted() {
        return inOrder().stream().sorted().toList();
    }

    public synchronized int count() {
        return records.size();
    }

    /** How many records the last completed checkpoint holds. */
    public synchronized int checkpointed() {
        return checkpointed;
    }

    public synchronized int checkpoints() {
        return checkpoints;
    }

    /** For each restore, how many records its checkpoint held. */
    public synchronized List<Integer> restores() {
        return List.copyOf(restores);
    }

    @Override
    public synchronized String toString() {
        return "%s records, the last being %s, after restores at %s"
                .formatted(records.size(), records.subList(Math.max(0, count() - 20), count()), restores);
    }

    private String brake(String record) throws InterruptedException {
        for (boolean wait = slow || blocked; wait; wait = blocked) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(4));
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        return record;
    }

    private void failIfDue() {
        if (failing) {
            failing = false;
            throw new IllegalStateException("A failure that the test asked for");
        }
    }

    /** A row as {@link Rows} prints it. */
    public static final class Text implements MapFunction<RowData, String> {
        private final Schema schema;
        private transient Function<RowData, Record> converter;

        public Text(Schema schema) {
            this.schema = new Schema(
                    schema.columns().stream().map(NestedField::asOptional).toList());
        }

        @Override
        public String map(RowData row) {
            if (converter == null) {
                converter = RecordConverter.converter(schema, TimeMapping.MILLIS);
            }
            RowKind kind = row.getRowKind();
            return (kind == RowKind.INSERT ? "" : kind.shortString()) + Rows.text(converter.apply(row));
        }
    }

    private static final class Keep implements MapFunction<String, String>, CheckpointedFunction, CheckpointListener {
        private final String key;
        private final Map<Long, Integer> counts = new HashMap<>();
        private transient ListState<Integer> count;
        // A task that outlives its JobManager writes to a list that nobody reads any more.
        private transient List<String> own;

        private Probe probe() {
            return ALL.get(key);
        }

        Keep(String key) {
            this.key = key;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            count = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("count", Types.INT));
            int kept = context.isRestored() ? count.get().iterator().next() : 0;
            synchronized (probe()) {
                own = new ArrayList<>(probe().records.subList(0, kept));
                probe().records = own;
                if (context.isRestored()) {
                    probe().restores.add(kept);
                }
            }
        }

        @Override
        public String map(String record) {
            probe().failIfDue();
            synchronized (probe()) {
                own.add(record);
            }
            return record;
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            count.update(List.of(own.size()));
            counts.put(context.getCheckpointId(), own.size());
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) {
            synchronized (probe()) {
                probe().checkpointed = counts.getOrDefault(checkpointId, probe().checkpointed);
                probe().checkpoints++;
            }
            probe().failIfDue();
        }
    }
}
