package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.util.List;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * One kind of work that follows commits. It has two halves, in two tasks. The pre-commit operator's instance sees every
 * checkpoint's files, keeps what is owed, and says when it is due. The committer's instance then does it.
 */
interface Action extends AutoCloseable {
    /** Refuses, when the job is built, options with which every chore would fail. */
    default void check() {}

    /** Takes back one that {@link #owed} gave before a restore. */
    void resume(Chore chore, long now);

    /** Notes files that are about to be committed. */
    default void written(List<CommitMessage> files, @Nullable Long watermark, long now) {}

    /** Gives up the chores that are to follow this commit. */
    List<Chore> due(Committable commit, long now);

    List<Chore> owed();

    /** Does a chore. It may have been done before. */
    void run(Chore chore, String job) throws Exception;

    /** Does a chore that was found in restored state. */
    default void replay(Chore chore, String job) throws Exception {
        run(chore, job);
    }

    @Override
    default void close() {}
}
