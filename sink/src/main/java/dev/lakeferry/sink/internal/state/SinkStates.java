package dev.lakeferry.sink.internal.state;

import dev.lakeferry.common.StateReader;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;

/**
 * Where the sink's state lies in a savepoint. With {@code U} the uid of the sink:
 *
 * <table>
 *   <caption>Operators and their state</caption>
 *   <tr><th>Operator uid<th>State<th>Holds
 *   <tr><td>{@code U: gate}<td>{@value #GATE_STATE}, broadcast<td>only a version: it shows that there is a restore to
 *       wait for
 *   <tr><td>{@code U: gate}, or {@code U: feeder} with dynamic buckets<td>{@value #PARTITIONS_STATE}, union<td>{@link
 *       WrittenPartitions}, for tables that depend on compaction; it may be absent
 *   <tr><td>{@code U: pre-commit}<td>{@value #PRE_COMMIT_STATE}, list<td>one {@link PreCommitState}
 *   <tr><td>{@code U: pre-commit}<td>{@value #CHORES_STATE}, list<td>each {@link Chore} that is not due yet; it may be absent
 *   <tr><td>{@code Sink Committer: U}<td>Flink's own<td>each pending {@link Committable}
 * </table>
 */
@Internal
public final class SinkStates {
    // Savepoints hold these uids and names, so they never change.
    public static final String GATE = "gate";
    public static final String WRITER_CONTEXT = "feeder";
    public static final String PRE_COMMIT = "pre-commit";

    public static final String GATE_STATE = "lakeferry-sink-gate";
    public static final String PARTITIONS_STATE = "lakeferry-sink-partitions";
    public static final String PRE_COMMIT_STATE = "lakeferry-sink-pre-commit";

    public static final String CHORES_STATE = "lakeferry-sink-chores";

    private static final String VERSION_KEY = "version";
    private static final int GATE_VERSION = 1;

    private SinkStates() {}

    /**
     * Writes the state of the gate, the operator that waits for the committer after a restore, and
     * tells whether it was there already. It is broadcast state, as Flink cannot
     * checkpoint union state once some of an operator's subtasks have finished.
     */
    public static boolean openGate(OperatorStateStore store) throws Exception {
        BroadcastState<String, Integer> state = store.getBroadcastState(
                new MapStateDescriptor<>(GATE_STATE, StringSerializer.INSTANCE, IntSerializer.INSTANCE));
        Integer restored = state.get(VERSION_KEY);
        if (restored != null) {
            StateReader.checkVersion("Paimon sink gate state", restored, GATE_VERSION);
        }
        state.put(VERSION_KEY, GATE_VERSION);
        return restored != null;
    }

    public static ListState<PreCommitState> preCommit(OperatorStateStore store) throws Exception {
        return new SimpleVersionedListState<>(
                store.getListState(bytes(PRE_COMMIT_STATE)), new PreCommitStateSerializer());
    }

    public static ListState<Chore> chores(OperatorStateStore store) throws Exception {
        return new SimpleVersionedListState<>(store.getListState(bytes(CHORES_STATE)), new Chore.Serializer());
    }

    public static ListState<WrittenPartitions> partitions(OperatorStateStore store) throws Exception {
        return new SimpleVersionedListState<>(
                store.getUnionListState(bytes(PARTITIONS_STATE)), new WrittenPartitions.Serializer());
    }

    private static ListStateDescriptor<byte[]> bytes(String name) {
        return new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE);
    }
}
