package dev.lakeferry.source.internal.enumerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.RETURNS_MOCKS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitPage.Gate;
import dev.lakeferry.source.model.SplitPage.Next;
import dev.lakeferry.source.model.SplitPlanner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.junit.jupiter.api.Test;

/** The orders of events that a cluster gives only by chance. Page {@code n} holds the one split {@code n}. */
class WaveEnumeratorTest {
    private final List<String> assigned = new ArrayList<>();
    private BiConsumer<Object, Throwable> tick;

    private record Split(String splitId) implements SourceSplit {}

    @Test
    void onlyACheckpointTakenWhileAllReadersWaitReleasesTheNextWave() {
        var enumerator = started(Gate.CHECKPOINT, Duration.ofDays(1));
        enumerator.handleSplitRequest(0, null);
        enumerator.handleSplitRequest(1, null);
        enumerator.snapshotState(1);
        enumerator.handleSplitRequest(0, null);
        enumerator.snapshotState(2);
        goOn(enumerator, 2);
        enumerator.notifyCheckpointComplete(1);
        assertThat(assigned).containsExactly("0");

        enumerator.notifyCheckpointComplete(2);
        assertThat(assigned).containsExactly("0", "1");
    }

    @Test
    void failoverDisarmsTheFence() {
        var enumerator = started(Gate.CHECKPOINT, Duration.ofDays(1));
        List.of(0, 1, 0).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        enumerator.snapshotState(1);
        goOn(enumerator, 1);
        enumerator.addSplitsBack(List.of(), 0);
        enumerator.notifyCheckpointComplete(1);
        assertThat(assigned).containsExactly("0");
    }

    @Test
    void readerThatACheckpointMayHaveStoppedIsSentNothing() {
        var enumerator = started(Gate.NONE, Duration.ofDays(1));
        enumerator.snapshotState(1);
        enumerator.snapshotState(2);
        goOn(enumerator, 1);
        List.of(0, 1).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        enumerator.notifyCheckpointComplete(2);
        assertThat(assigned).isEmpty();

        enumerator.handleSourceEvent(1, new ReaderActiveEvent(2));
        assertThat(assigned).containsExactly("0");
        enumerator.notifyCheckpointAborted(2);
        assertThat(assigned).containsExactly("0", "1");
    }

    @Test
    void aDrainedGateOpensOnlyWhenEveryReaderCanBeSentASplit() {
        var enumerator = started(Gate.DRAINED, Duration.ofDays(1));
        enumerator.snapshotState(1);
        List.of(0, 1).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        enumerator.handleSourceEvent(1, new ReaderActiveEvent(1));
        assertThat(assigned).isEmpty();

        enumerator.handleSourceEvent(0, new ReaderActiveEvent(1));
        assertThat(assigned).containsExactly("0");
    }

    @Test
    void fenceThatSeesNoCheckpointSaysSo() {
        var enumerator = started(Gate.CHECKPOINT, Duration.ofNanos(-1));
        List.of(0, 1).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        tick.accept(true, null);

        enumerator.handleSplitRequest(0, null);
        assertThatThrownBy(() -> tick.accept(true, null)).hasMessageContaining("they wait for a checkpoint");
    }

    @Test
    void splitsThatSeveralReadersGiveBackGoOutInThePlannersOrder() {
        var enumerator = started(Gate.NONE, Duration.ofDays(1));
        List.of(0, 1, 0, 1).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        assigned.clear();
        enumerator.addSplitsBack(List.of(new Split("0"), new Split("2")), 0);
        enumerator.addSplitsBack(List.of(new Split("1"), new Split("3")), 1);

        List.of(0, 1, 0, 1, 0).forEach(reader -> enumerator.handleSplitRequest(reader, null));
        assertThat(assigned).containsExactly("0", "1", "2", "3", "4");
    }

    @Test
    void backlogIsNotPlannedWhileReadersTakeNothing() {
        var enumerator = started(Gate.NONE, Duration.ofDays(1));
        tick.accept(true, null);
        assertThat(enumerator.snapshotState(1).open()).hasSize(3);
    }

    private static void goOn(WaveEnumerator<?, ?> enumerator, long checkpointId) {
        List.of(0, 1).forEach(reader -> enumerator.handleSourceEvent(reader, new ReaderActiveEvent(checkpointId)));
    }

    private WaveEnumerator<Split, Integer> started(Gate gate, Duration checkpointWait) {
        SplitEnumeratorContext<Split> context = mock(RETURNS_MOCKS);
        when(context.currentParallelism()).thenReturn(2);
        when(context.registeredReaders()).thenReturn(Map.of(0, new ReaderInfo(0, ""), 1, new ReaderInfo(1, "")));
        doAnswer(call -> assigned.add(call.<Split>getArgument(0).splitId()))
                .when(context)
                .assignSplit(any(), anyInt());
        doAnswer(call -> tick = call.getArgument(1)).when(context).callAsync(any(), any(), anyLong(), anyLong());
        doAnswer(call -> {
                    Object result = call.<Callable<?>>getArgument(0).call();
                    call.<BiConsumer<Object, Throwable>>getArgument(1).accept(result, null);
                    return null;
                })
                .when(context)
                .callAsync(any(), any());
        var planner = new SplitPlanner<Split, Integer>() {
            @Override
            public SplitPage<Split, Integer> next(Integer cursor) {
                return new SplitPage<>(List.of(new Split("" + cursor)), gate, cursor + 1, Next.NOW);
            }

            @Override
            public Comparator<Split> order() {
                return Comparator.comparing(Split::splitId);
            }

            @Override
            public void close() {}
        };
        var enumerator = new WaveEnumerator<>(
                context,
                planner,
                new EnumeratorSettings(Duration.ofSeconds(1), 0, checkpointWait),
                EnumeratorState.fresh(0),
                null);
        enumerator.start();
        return enumerator;
    }
}
