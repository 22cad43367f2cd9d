package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sync.internal.table.PositionPin;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Follows the target for the planner: whether the last step has landed, whether the writers are still right about the table,
 * and whether a compaction is owed. It also keeps the position pinned.
 */
final class TargetWatch implements Closeable {
    private static final Duration COMPACTION_PATIENCE = Duration.ofSeconds(30);
    private static final int LOOKS_BETWEEN_PIN_READS = 40;
    private static final int RENEWALS_PER_LIFETIME = 4;

    /** What the target still needs, though it has the source's rows. */
    enum Compaction {
        NONE,
        /** The committer is about to publish it. */
        COMING,
        /** It takes a step with no rows. */
        OWED
    }

    private final SyncContext sync;
    private @Nullable OpenTable open;
    private @Nullable SyncStep last;
    private boolean inFlight;
    private boolean writersOutdated = true;
    private @Nullable Snapshot seen;
    private @Nullable Snapshot settled;
    private long landedAt = System.nanoTime();
    private @Nullable Long pinnedAt;
    private int looks;

    TargetWatch(SyncContext sync) {
        this.sync = sync;
    }

    OpenTable open() throws IOException {
        if (open == null) {
            open = sync.request().target().load();
        }
        return open;
    }

    /** Judges the target, and stops the run after a foreign change. */
    TargetState look() throws IOException {
        FileStoreTable table = open().table();
        // The committer moves the pin after the commit, so it is read first.
        long pinned = inFlight && ++looks % LOOKS_BETWEEN_PIN_READS == 0 ? PositionPin.snapshotId(table) : 0;
        TargetState state = TargetState.of(table);
        sync.checkTarget(state);
        SyncStep step = last;
        if (step != null && state.filesSince(table, seen, step::knows) != TargetState.Files.UNTOUCHED) {
            writersOutdated = true;
            pinnedAt = null;
        }
        seen = state.latest();
        if (step != null && inFlight) {
            Snapshot base = step.base().snapshot();
            boolean landed = state.id().equals(step.to().id());
            boolean landedAndRolledBack = !landed && state.position() != null && base != null && pinned > base.id();
            writersOutdated |= landedAndRolledBack;
            inFlight = !landed && !landedAndRolledBack;
            landedAt = System.nanoTime();
        } else if (isPinDue(state)) {
            PositionPin.renew(table, state);
            pinnedAt = System.nanoTime();
        }
        return state;
    }

    /** The committer fails the job if the step cannot land. */
    boolean awaitsStep() {
        return inFlight;
    }

    /** The last step, if its writers may go on from what they remember. */
    @Nullable
    SyncStep previous() {
        return writersOutdated ? null : last;
    }

    void planned(SyncStep step) {
        last = step;
        inFlight = true;
        writersOutdated = false;
    }

    /** All tasks have restarted. */
    void forget() {
        last = null;
        inFlight = false;
        writersOutdated = true;
        settled = null;
    }

    /** Readers of some tables see rows or changelog only after a compaction, which a crash or another job can prevent. */
    Compaction compaction(TargetState state) throws IOException {
        FileStoreTable table = open().table();
        if (Objects.equals(settled, state.latest())) {
            return Compaction.NONE;
        }
        if (!writersOutdated && state.hidesRows(table)) {
            writersOutdated = System.nanoTime() - landedAt > COMPACTION_PATIENCE.toNanos();
            return Compaction.COMING;
        }
        if (writersOutdated
                && BucketWriters.dependsOnCompaction(
                        CoreOptions.fromMap(state.schema().options()))
                && state.hasUncompactedFiles(table)) {
            return Compaction.OWED;
        }
        settled = state.latest();
        return Compaction.NONE;
    }

    private boolean isPinDue(TargetState state) {
        Duration lifetime = PositionPin.lifetime(state.schema());
        return pinnedAt == null
                || (lifetime != null && System.nanoTime() - pinnedAt > lifetime.toNanos() / RENEWALS_PER_LIFETIME);
    }

    /** The next look connects anew. */
    @Override
    public void close() {
        if (open != null) {
            open.close();
            open = null;
        }
    }
}
