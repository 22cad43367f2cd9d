package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Runs the planning half of each {@link Action} that a table asks for, in the pre-commit operator. */
@Internal
public final class ChorePlanner {
    private final Map<Chore.Kind, Action> actions = new EnumMap<>(Chore.Kind.class);
    private final @Nullable TagSavepoints tags;
    private final LongSupplier clock;
    private @Nullable Committable latest;

    /** {@code checkpointed} is false for a job that commits only at the end of its input. */
    public ChorePlanner(FileStoreTable table, boolean checkpointed, LongSupplier clock) {
        this.clock = clock;
        this.tags = TagSavepoints.isOn(table) ? new TagSavepoints(table) : null;
        if (MarkDone.isOn(table, checkpointed)) {
            actions.put(Chore.Kind.MARK_DONE, new MarkDone(table));
        }
        if (ReportStatistics.isOn(table)) {
            actions.put(Chore.Kind.REPORT_STATISTICS, new ReportStatistics(table));
        }
        if (tags != null) {
            actions.put(Chore.Kind.TAG_SAVEPOINT, tags);
        }
    }

    /** A chore that cannot succeed would restart the job for ever, perhaps days after its start. */
    public void check() {
        actions.values().forEach(Action::check);
    }

    public boolean isIdle() {
        return actions.isEmpty();
    }

    /** Takes back what {@link #owed} gave. A chore whose option is no longer set is dropped. */
    public void resume(Iterable<Chore> chores) {
        for (Chore chore : chores) {
            Action action = actions.get(chore.kind());
            if (action != null) {
                action.resume(chore, clock.getAsLong());
            }
        }
    }

    /** Notes files that are committed in another way than by {@link #plan}'s committables. */
    public void written(List<CommitMessage> files, @Nullable Long watermark) {
        actions.values().forEach(action -> action.written(files, watermark, clock.getAsLong()));
    }

    /** Adds the chores that are to follow this commit. */
    public Committable plan(Committable commit) {
        if (isIdle()) {
            return commit;
        }
        written(commit.messages(), commit.watermark());
        latest = commit;
        return commit.withChores(actions.values().stream()
                .flatMap(action -> action.due(commit, clock.getAsLong()).stream())
                .toList());
    }

    /** What a checkpoint must keep. */
    public List<Chore> owed() {
        return actions.values().stream()
                .flatMap(action -> action.owed().stream())
                .toList();
    }

    public void savepointTaken(long id) {
        if (tags != null) {
            tags.taken(id);
        }
    }

    public void checkpointAborted(long id) {
        if (tags != null) {
            tags.aborted(id);
        }
    }

    /** The savepoint that stops the job is complete. This may block until it is committed. */
    public void stopped(long savepoint) throws Exception {
        if (tags != null && latest != null) {
            tags.stopped(savepoint, latest);
        }
    }
}
