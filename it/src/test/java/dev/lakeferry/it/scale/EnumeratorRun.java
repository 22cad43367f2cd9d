package dev.lakeferry.it.scale;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.RETURNS_MOCKS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import static org.mockito.Mockito.withSettings;

import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.internal.enumerator.ReaderActiveEvent;
import dev.lakeferry.source.model.IcebergSplit;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/** Runs a source's enumerator to its end, with a checkpoint after each plan and one reader that opens no file. */
final class EnumeratorRun {
    private static final int PLANS_PER_HEAP_SAMPLE = 25;

    private record Plan(Callable<?> call, BiConsumer<Object, Throwable> handler) {}

    /** @param liveHeapBytes the most that a full collection left */
    record Figures(long files, int largestStateBytes, long liveHeapBytes) {}

    private final Queue<Plan> plans = new ArrayDeque<>();
    private long files;
    private boolean asking;
    private boolean ended;

    private EnumeratorRun() {}

    static Figures measure(IcebergSource<?> source) throws Exception {
        return new EnumeratorRun().run(source);
    }

    private Figures run(IcebergSource<?> source) throws Exception {
        int state = 0;
        long heap = 0;
        try (var enumerator = source.createEnumerator(context())) {
            enumerator.start();
            for (long checkpoint = 0; !ended; checkpoint++) {
                for (Plan plan = plans.poll(); plan != null; plan = plans.poll()) {
                    plan.handler().accept(plan.call().call(), null);
                }
                byte[] bytes =
                        source.getEnumeratorCheckpointSerializer().serialize(enumerator.snapshotState(checkpoint));
                enumerator.handleSourceEvent(0, new ReaderActiveEvent(checkpoint));
                enumerator.notifyCheckpointComplete(checkpoint);
                state = Math.max(state, bytes.length);
                if (checkpoint % PLANS_PER_HEAP_SAMPLE == 0) {
                    System.gc();
                    heap = Math.max(
                            heap,
                            Runtime.getRuntime().totalMemory()
                                    - Runtime.getRuntime().freeMemory());
                }
                while (!asking && !ended) {
                    asking = true;
                    enumerator.handleSplitRequest(0, null);
                }
            }
        }
        return new Figures(files, state, heap);
    }

    private SplitEnumeratorContext<IcebergSplit> context() {
        SplitEnumeratorContext<IcebergSplit> context =
                mock(withSettings().stubOnly().defaultAnswer(RETURNS_MOCKS));
        when(context.currentParallelism()).thenReturn(1);
        when(context.registeredReaders()).thenReturn(Map.of(0, new ReaderInfo(0, "")));
        doAnswer(call -> {
                    asking = false;
                    return files += call.<IcebergSplit>getArgument(0).tasks().size();
                })
                .when(context)
                .assignSplit(any(), anyInt());
        doAnswer(call -> ended = true).when(context).signalNoMoreSplits(anyInt());
        doAnswer(call -> plans.add(new Plan(call.getArgument(0), call.getArgument(1))))
                .when(context)
                .callAsync(any(), any());
        return context;
    }
}
