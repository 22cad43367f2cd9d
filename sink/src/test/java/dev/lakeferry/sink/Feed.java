package dev.lakeferry.sink;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** A replayable source that a test fills while its job runs. Each subtask reads a lane of its own. */
final class Feed {
    private static final Map<String, Feed> FEEDS = new ConcurrentHashMap<>();

    private enum Signal {
        END,
        CRASH
    }

    private final String id = UUID.randomUUID().toString();
    private final List<List<Object>> lanes = new CopyOnWriteArrayList<>();
    private final Map<Integer, Integer> emitted = new ConcurrentHashMap<>();
    private final AtomicInteger attempt = new AtomicInteger();
    private final AtomicReference<Runnable> abort = new AtomicReference<>();

    Feed(int lanes) {
        for (int i = 0; i < lanes; i++) {
            this.lanes.add(new CopyOnWriteArrayList<>());
        }
        FEEDS.put(id, this);
    }

    DataStream<RowData> stream(StreamExecutionEnvironment env) {
        emitted.clear();
        attempt.set(0);
        return env.addSource(new Source(id), Rows.TYPE_INFO)
                .uid("feed")
                .setParallelism(lanes.size())
                .transform("abort", Rows.TYPE_INFO, new Aborter(id))
                .setParallelism(lanes.size());
    }

    /** Rows as {@link Rows#parse} reads them. */
    void add(String rows) {
        add(0, Rows.parse(rows));
    }

    void add(int lane, List<RowData> rows) {
        lanes.get(lane).addAll(rows);
    }

    void watermark(long millis) {
        lanes.get(0).add(millis);
    }

    void end(int lane) {
        lanes.get(lane).add(Signal.END);
    }

    /** Fails the job once, after the rows added so far. */
    void crash() {
        lanes.get(0).add(new AtomicReference<>(Signal.CRASH));
    }

    /** Declines the next checkpoint once its barrier has left and {@code wait} has returned. */
    void abortNextCheckpoint(Runnable wait) {
        abort.set(wait);
    }

    boolean isDrained() {
        for (int lane = 0; lane < lanes.size(); lane++) {
            if (emitted.getOrDefault(lane, -1) != lanes.get(lane).size()) {
                return false;
            }
        }
        return true;
    }

    int restarts() {
        return attempt.get();
    }

    @SuppressWarnings("deprecation")
    private static final class Source extends RichParallelSourceFunction<RowData> implements CheckpointedFunction {
        private final String id;
        private transient ListState<Integer> state;
        private int next;
        private volatile boolean cancelled;

        Source(String id) {
            this.id = id;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            state = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("next", Types.INT));
            state.get().forEach(restored -> next = restored);
            Feed feed = FEEDS.get(id);
            if (context.isRestored() && !state.get().iterator().hasNext()) {
                // This subtask had finished: only its end is left.
                next = feed.lanes
                                .get(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask())
                                .size()
                        - 1;
            }
            feed.emitted.remove(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
            feed.attempt.set(getRuntimeContext().getTaskInfo().getAttemptNumber());
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            state.update(List.of(next));
        }

        @Override
        public void run(SourceContext<RowData> out) {
            Feed feed = FEEDS.get(id);
            int lane = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            List<Object> items = feed.lanes.get(lane);
            while (!cancelled) {
                feed.emitted.put(lane, next);
                if (next == items.size()) {
                    LockSupport.parkNanos(2_000_000);
                    continue;
                }
                Object item = items.get(next);
                if (item == Signal.END) {
                    feed.emitted.put(lane, next + 1);
                    return;
                }
                synchronized (out.getCheckpointLock()) {
                    if (item instanceof RowData row) {
                        out.collect(row);
                    } else if (item instanceof Long millis) {
                        out.emitWatermark(new Watermark(millis));
                    } else if (((AtomicReference<?>) item).getAndSet(null) != null) {
                        throw new IllegalStateException("Crashed by the test.");
                    }
                    next++;
                }
            }
        }

        @Override
        public void cancel() {
            cancelled = true;
        }
    }

    private static final class Aborter extends AbstractStreamOperator<RowData>
            implements OneInputStreamOperator<RowData, RowData> {
        private final String id;

        Aborter(String id) {
            this.id = id;
        }

        @Override
        public void processElement(StreamRecord<RowData> element) {
            output.collect(element);
        }

        @Override
        public OperatorSnapshotFutures snapshotState(
                long checkpoint, long time, CheckpointOptions options, CheckpointStreamFactory streams) {
            var futures = new OperatorSnapshotFutures();
            Runnable wait = FEEDS.get(id).abort.getAndSet(null);
            if (wait != null) {
                futures.setOperatorStateRawFuture(new FutureTask<>(() -> {
                    wait.run();
                    throw new IllegalStateException("Aborted by the test.");
                }));
            }
            return futures;
        }
    }
}
