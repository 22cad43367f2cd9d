package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sync.internal.plan.PlannerCall;
import dev.lakeferry.sync.internal.step.Outcome;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;

/**
 * Sync's last operator. It runs a {@link CommitTask} for each step, and tells the planner how each part has ended. It also passes
 * the planner's progress on to the client, which can read only a task's accumulators.
 */
@SuppressWarnings("NullAway.Init") // Set in open().
final class CommitOperator extends StepOperator {
    private static final long serialVersionUID = 1L;
    private static final long PROGRESS_MILLIS = 1_000;

    private final PlannerCall planner;
    private transient JobCounters counters;
    private transient Map<String, CommitMetrics> byTable;

    CommitOperator(String run) {
        this.planner = new PlannerCall(run);
    }

    @Override
    public void open() throws Exception {
        super.open();
        counters = new JobCounters(getRuntimeContext());
        byTable = new HashMap<>();
        var unused = getProcessingTimeService()
                .scheduleWithFixedDelay(time -> passOnProgress(), PROGRESS_MILLIS, PROGRESS_MILLIS);
    }

    @Override
    StepTask begin(SyncStep step) {
        SyncStep.Settings settings = step.settings();
        return new CommitTask(
                step,
                counters,
                byTable.computeIfAbsent(
                        settings.table(),
                        name -> new CommitMetrics(
                                settings.shared() ? getMetricGroup().addGroup("table", name) : getMetricGroup())));
    }

    @Override
    void ended(SyncStep step, StepTask task, Signal.EndOfPart end, List<Serializable> results) throws IOException {
        if (end.action().endsStep()) {
            task.close();
        }
        planner.report(flink(), new Outcome(step.settings().table(), step.to().id(), null));
    }

    @Override
    void failed(SyncStep step, Signal.Failed failure) throws IOException {
        planner.report(flink(), new Outcome(step.settings().table(), step.to().id(), failure));
    }

    @Override
    void aborted(int step) {}

    @Override
    public void finish() throws Exception {
        passOnProgress();
        super.finish();
    }

    private void passOnProgress() throws IOException {
        counters.setTables(planner.progress(flink()));
    }

    private GlobalAggregateManager flink() {
        return getContainingTask().getEnvironment().getGlobalAggregateManager();
    }
}
