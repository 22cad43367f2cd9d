package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sync.internal.step.SyncStep;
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
 * Follows the target between two steps: whether the writers are still right about it, and whether a compaction is owed. It also
 * keeps the position pinned.
 */
final class TargetWatch implements Closeable {
    private static final int RENEWALS_PER_LIFETIME = 4;

    private final SyncContext sync;
    private @Nullable OpenTable open;
    private @Nullable SyncStep last;

    private boolean writersOutdated = true;
    private @Nullable Snapshot seen;
    private @Nullable Snapshot settled;

    private @Nullable Long pinnedAt;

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

        TargetState state = TargetState.of(table);
        sync.checkTarget(state);
        SyncStep step = last;
        // Another position than the last step's means that it was rolled back.
        if (step != null
                && (!state.id().equals(step.to().id())
                        || state.filesSince(table, seen, step::knows) != TargetState.Files.UNTOUCHED)) {
            writersOutdated = true;
            pinnedAt = null;
        }
        seen = state.latest();
        if (isPinDue(state)) {
            PositionPin.renew(table, state);
            pinnedAt = System.nanoTime();
        }
        return state;
    }

    /** The last step, if its writers may go on from what they remember. */
    @Nullable
    SyncStep previous() {
        return writersOutdated ? null : last;
    }

    void planned(SyncStep step) {
        last = step;

        writersOutdated = false;
    }

    /** The last step has failed. */
    void forget() {
        last = null;
        writersOutdated = true;
        settled = null;
    }

    /** Readers of some tables see rows or changelog only after a compaction, which a crash or another job can prevent. */
    boolean owesCompaction(TargetState state) throws IOException {
        if (Objects.equals(settled, state.latest())) {
            return false;
        }
        FileStoreTable table = open().table();
        writersOutdated = writersOutdated || state.hidesRows(table);
        boolean owed = writersOutdated
                && BucketWriters.dependsOnCompaction(
                        CoreOptions.fromMap(state.schema().options()))
                && state.hasUncompactedFiles(table);
        settled = owed ? null : state.latest();
        return owed;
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
