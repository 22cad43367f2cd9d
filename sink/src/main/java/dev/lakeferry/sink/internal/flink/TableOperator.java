package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.internal.state.SinkStates;
import java.time.Duration;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** The base of the sink's own operators. It opens the table at first use, and closes it with the operator. */
abstract class TableOperator<I, O> extends AbstractStreamOperator<O> implements OneInputStreamOperator<I, O> {
    private static final long serialVersionUID = 1L;
    private static final Duration GATE_TIMEOUT = Duration.ofMinutes(10);

    final SinkPlan plan;
    private transient @Nullable OpenTable open;

    TableOperator(SinkPlan plan) {
        this.plan = plan;
    }

    final OpenTable table() throws Exception {
        if (open == null) {
            open = plan.open();
        }
        return open;
    }

    final String commitUser() {
        return plan.commitUser(getRuntimeContext().getJobInfo());
    }

    final String[] spillFolders() {
        return getContainingTask().getEnvironment().getTaskManagerInfo().getTmpDirectories();
    }

    /** Makes this operator the gate: after a restore it blocks until the committer has caught the table up. */
    final void passGate(StateInitializationContext context) throws Exception {
        if (SinkStates.openGate(context.getOperatorStateStore())) {
            var gate = plan.gate(table(), getRuntimeContext().getJobInfo());
            try {
                gate.await(context.getRestoredCheckpointId().orElseThrow(), GATE_TIMEOUT);
            } catch (RuntimeException e) {
                throw plan.failure("read", e);
            }
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(open, super::close);
    }
}
