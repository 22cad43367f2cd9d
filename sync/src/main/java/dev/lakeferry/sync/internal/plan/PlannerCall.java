package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sync.internal.step.JavaBytes;
import dev.lakeferry.sync.internal.step.Outcome;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.util.InstantiationUtil;

/**
 * How the committer reaches the planner. Flink gives a task no way to a source's enumerator, but it runs a global aggregate's
 * function in the JobManager, where the planner is. A call brings an {@link Outcome}, or asks for the tables' progress.
 */
@Internal
public final class PlannerCall implements AggregateFunction<byte[], byte[], byte[]> {
    private static final long serialVersionUID = 1L;
    private static final byte[] NOTHING = {};
    private static final Map<String, SyncPlanner> PLANNERS = new ConcurrentHashMap<>();

    private final String run;

    public PlannerCall(String run) {
        this.run = run;
    }

    public void report(GlobalAggregateManager flink, Outcome outcome) throws IOException {
        var unused = flink.updateGlobalAggregate(run, InstantiationUtil.serializeObject(outcome), this);
    }

    /** A serialized list of {@code TableProgress}; empty before the planner has started. */
    public byte[] progress(GlobalAggregateManager flink) throws IOException {
        return flink.updateGlobalAggregate(run, NOTHING, this);
    }

    static void register(String run, SyncPlanner planner) {
        PLANNERS.put(run, planner);
    }

    static void unregister(String run, SyncPlanner planner) {
        PLANNERS.remove(run, planner);
    }

    @Override
    public byte[] add(byte[] outcome, byte[] last) {
        SyncPlanner planner = PLANNERS.get(run);
        try {
            if (outcome.length == 0) {
                return planner == null ? NOTHING : InstantiationUtil.serializeObject(planner.progress());
            }
            requireNonNull(planner, "The job's planner has stopped.").accept(JavaBytes.read(outcome));
            return NOTHING;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public byte[] createAccumulator() {
        return NOTHING;
    }

    @Override
    public byte[] getResult(byte[] answer) {
        return answer;
    }

    @Override
    public byte[] merge(byte[] earlier, byte[] later) {
        return later;
    }
}
