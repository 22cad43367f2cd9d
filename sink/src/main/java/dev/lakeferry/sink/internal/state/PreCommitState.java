package dev.lakeferry.sink.internal.state;

import dev.lakeferry.sink.engine.StockSinkHandover;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The state of the pre-commit operator.
 *
 * <p>A restore is normally finished by the committer, from the committables that Flink kept for it. Where it has none,
 * {@code closing} is set and the pre-commit operator does it: in a converted savepoint, and after a job without
 * checkpoints has ended.
 *
 * @param job see {@link Committable.Origin}
 * @param previous see {@link Committable}
 * @param closing a last committable with no files
 * @param handover to commit before {@code closing}
 */
@Internal
public record PreCommitState(
        String job,
        long previous,
        @Nullable Committable closing,
        @Nullable StockSinkHandover handover) {

    /** The same handover always gives the same job, so a second job from it is found out. */
    public static PreCommitState takingOver(StockSinkHandover handover) {
        var origin = new Committable.Origin("", "after-" + handover.commitUser(), handover.commitUser());
        // The handover's own checks stand in for those that a base snapshot serves.
        var closing = new Committable(
                origin, handover.checkpointId(), true, Committable.NONE, Long.MAX_VALUE, null, List.of());
        return new PreCommitState(origin.job(), Committable.NONE, closing, handover);
    }
}
