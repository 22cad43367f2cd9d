package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sync.internal.step.Outcome;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.step.TableProgress.State;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.LastFailure;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one table from step to step: it looks when a look is due, hands out the step's splits, awaits the outcome, and decides
 * what follows a failure. It runs on the planning pool whenever it is woken.
 */
final class TableDriver {
    private static final Logger LOG = LoggerFactory.getLogger(TableDriver.class);

    private final String name;
    private final PlanningPool pool;
    private final TableMetrics metrics;
    private final LookSchedule schedule;
    private final SerialTask task;
    private final Queue<Outcome> outcomes = new ConcurrentLinkedQueue<>();
    private SyncRequest request;
    private @Nullable TablePlanner planner;
    private @Nullable RunningStep step;
    private StepSlots.@Nullable Slot slot;
    /** Set after a failure, which may lie in a snapshot on the way that the source has since put right. */
    private boolean direct;

    private boolean failureNoted = true;
    private @Nullable Long at;
    private volatile TableProgress progress;
    private volatile boolean stopped;
    private volatile boolean ended;

    /** @param sync null if the target has yet to be checked */
    TableDriver(
            String name,
            SyncRequest request,
            @Nullable SyncContext sync,
            PlanningPool pool,
            TableMetrics metrics,
            boolean restarted) {
        this.name = name;
        this.request = request;
        this.pool = pool;
        this.metrics = metrics;
        this.schedule = new LookSchedule(request.policy().interval(), pool::tables);
        this.planner = sync == null ? null : new TablePlanner(sync, pool.channels, metrics);
        this.direct = restarted
                || FailureClassifier.lastFailure(pool.job.run(), request).isPresent();
        this.progress = TableProgress.of(name, State.WAITING, null, null);
        this.task = pool.task(this::advance);
    }

    /** This and the next four are for any thread. */
    void start() {
        task.wake();
    }

    void accept(Outcome outcome) {
        outcomes.add(outcome);
        task.wake();
    }

    void stop() {
        stopped = true;
        task.wake();
    }

    TableProgress progress() {
        return progress;
    }

    /** Whether nothing more will be done for the table. */
    boolean ended() {
        return ended;
    }

    private void advance() {
        if (stopped) {
            end();
        }
        if (ended) {
            return;
        }
        try {
            takeOutcomes();
            if (step == null && schedule.isDue() && (slot == null || slot.granted())) {
                look();
            }
            while (step != null && !step.waits() && pool.splits.wantsMore(task)) {
                pool.splits.add(task, step.next());
                progress = step.progress(at);
            }
        } catch (Exception e) {
            failed(e);
        } catch (LinkageError e) {
            failed(FailureClassifier.missingClass(e));
        }
        if (!ended && step == null && slot == null) {
            task.wakeAt(schedule.dueAt());
        }
    }

    private void takeOutcomes() throws Exception {
        for (Outcome outcome = outcomes.poll(); outcome != null; outcome = outcomes.poll()) {
            if (step == null || !step.step().to().id().equals(outcome.positionId())) {
                continue;
            }
            if (outcome.failed() != null) {
                ExceptionUtils.rethrowException(
                        outcome.failed().cause().deserializeError(getClass().getClassLoader()));
            }
            if (step.partDone()) {
                SyncStep done = step.step();
                step.close();
                step = null;
                at = done.to().snapshotId();
                TablePlanner table = requireNonNull(planner);
                table.committed(done);
                succeeded(table);
                // The look after the last step is what says that the tables are equal.
                schedule.committed(request.once() || done.span().cut());
                progress = TableProgress.of(name, State.SYNCING, at, null);
                step = table.merge(settings());
                if (step == null) {
                    releaseSlot();
                }
            }
        }
    }

    private void look() throws IOException {
        if (planner == null) {
            planner = new TablePlanner(
                    TableSetup.prepare(request, pool.job.run(), pool.channels), pool.channels, metrics);
            request = planner.sync().request();
        }
        TablePlanner table = planner;
        schedule.looking();
        if (progress.state() == State.UP_TO_DATE
                && !schedule.isTargetDue(pool.shared(), request.policy().quietSpan(table.targetTable()))) {
            if (table.sourceUnchanged()) {
                schedule.nothingNew(false);
                return;
            }
            progress = TableProgress.of(name, State.WAITING, at, null);
        }
        TablePlanner.Look look = table.look();
        if (look == null) {
            FailureClassifier.notice(
                    pool.job.run(), "Loading %s anew: it was replaced by another table.".formatted(request.source()));
            closePlanner();
            releaseSlot();
            return;
        }
        at = look.state().sourceSnapshot();
        if (look.reached()) {
            releaseSlot();
            succeeded(table);
            // A later failure must not resync or recreate the table again.
            request = request.withStart(SyncRequest.Start.GO_ON);
            schedule.nothingNew(true);
            progress = table.upToDate(name, look);
            if (request.once()) {
                end();
            }
            return;
        }
        slot = slot == null ? pool.slots.request(table.loadBytes(look), task) : slot;
        if (slot.granted()) {
            step = table.plan(look, settings(), direct, slot.large());
        }
        if (step != null && pool.shared() && !slot.large() && StepSlots.isLarge(step.loadBytes())) {
            // Only the plan has shown that the table must be loaded anew.
            long bytes = step.loadBytes();
            abortStep();
            slot = pool.slots.request(bytes, task);
            task.wake();
        }
        if (step == null) {
            progress = TableProgress.of(name, State.WAITING, at, null);
        }
    }

    private SyncStep.Settings settings() {
        return new SyncStep.Settings(
                pool.nextStepId(),
                name,
                pool.channels,
                pool.shared() ? Long.valueOf(requireNonNull(slot).writeBuffer()) : null);
    }

    private void succeeded(TablePlanner table) throws IOException {
        direct = false;
        schedule.succeeded();
        FailureClassifier.clear(pool.job.run(), request);
        if (failureNoted) {
            LastFailure.clear(table.targetTable());
            failureNoted = false;
        }
    }

    private void failed(Exception cause) {
        SyncStep failed = step == null ? null : step.step();
        abortStep();
        if (failed != null && failed.kind() == SyncStep.Kind.COMPACTION) {
            LOG.info("Left out a compaction of {}.", request.target(), request.hideSecrets(cause));
            requireNonNull(planner).compactionFailed();
            schedule.committed(true);
            return;
        }
        boolean detached = (pool.shared() || cause instanceof Refusal) && TableSetup.isDetached(request);
        if (detached && planner != null) {
            releaseAgain();
        }
        if (detached && pool.shared()) {
            LOG.info("{} is detached, and is left alone.", request.target());
            progress = TableProgress.of(name, State.DETACHED, at, null);
            end();
            return;
        }
        if (failed != null && failed.span().load() && failed.span().cut() && FailureClassifier.wouldRecur(cause)) {
            requireNonNull(planner).dropSavedLoad();
        }
        RuntimeException failure = FailureClassifier.report(pool.job.run(), request, failed, cause);
        metrics.failed();
        // The source may also have expired files while they were read, so one more look decides.
        boolean again = failure instanceof Refusal && failed == null && !direct;
        direct |= failure instanceof Refusal || failed != null;
        if (again) {
            schedule.committed(true);
        } else if (pool.shared()) {
            failAlone(failure);
        } else {
            failJob(failure, failed != null);
        }
    }

    /** This job may have put the pin or a tag back, between its last look and the cut-over. */
    private void releaseAgain() {
        try {
            Detached.release(request);
        } catch (IOException | RuntimeException e) {
            LOG.warn("Cannot let go of {}. Run detach again.", request.target(), request.hideSecrets(e));
        }
    }

    private void failAlone(RuntimeException failure) {
        String message = String.valueOf(failure.getMessage());
        progress = TableProgress.of(name, State.FAILED, at, message);
        try {
            // Only a target that was found to be ours is written to. In one that was dropped, the note would block the
            // folder.
            if (planner != null && request.target().exists()) {
                failureNoted = true;
                LastFailure.write(planner.targetTable(), message);
            }
        } catch (IOException | RuntimeException e) {
            LOG.info("Cannot note the failure in {}.", request.target(), request.hideSecrets(e));
        }
        closePlanner();
        if (!schedule.backOff(failure instanceof Refusal) && request.once()) {
            end();
        }
    }

    /** A failed step restarts the job. A failed look has changed nothing, and is just tried again. */
    private void failJob(RuntimeException failure, boolean inStep) {
        boolean patient = schedule.retrySoon() || !request.once();
        if (inStep || failure instanceof Refusal || !patient) {
            stopped = true;
            throw inStep ? failure : new Refusal(String.valueOf(failure.getMessage()), failure);
        }
        progress = TableProgress.of(name, State.FAILED, at, failure.getMessage());
        if (planner != null) {
            planner.disconnect();
        }
    }

    private void abortStep() {
        if (step != null) {
            pool.splits.clear(task);
            pool.splits.add(task, List.of(step.abort()));
            IOUtils.closeQuietly(step);
            step = null;
        }
        releaseSlot();
    }

    private void releaseSlot() {
        if (slot != null) {
            slot.release();
            slot = null;
        }
    }

    private void closePlanner() {
        IOUtils.closeQuietly(planner);
        planner = null;
    }

    private void end() {
        abortStep();
        closePlanner();
        ended = true;
        pool.splits.interrupt();
    }
}
