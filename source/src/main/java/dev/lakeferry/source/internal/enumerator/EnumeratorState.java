package dev.lakeferry.source.internal.enumerator;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.SplitPage;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What an enumerator checkpoints. Readers keep the splits that they hold.
 *
 * @param open splits that may be handed out
 * @param held splits that wait behind {@code gate}
 * @param anyAssigned whether a split was ever handed out, so that the next wave must wait for a checkpoint
 * @param refusal why the stored bytes could not be read, which voids the rest; see {@link DeferredRefusals}
 */
@Internal
public record EnumeratorState<S, C>(
        C cursor,
        List<S> open,
        List<S> held,
        SplitPage.Gate gate,
        boolean anyAssigned,
        @Nullable Refusal refusal) {

    public EnumeratorState(C cursor, List<S> open, List<S> held, SplitPage.Gate gate, boolean anyAssigned) {
        this(cursor, open, held, gate, anyAssigned, null);
    }

    public static <S, C> EnumeratorState<S, C> refused(C anyCursor, Refusal refusal) {
        return new EnumeratorState<>(anyCursor, List.of(), List.of(), SplitPage.Gate.NONE, false, refusal);
    }

    public static <S, C> EnumeratorState<S, C> fresh(C cursor) {
        return new EnumeratorState<>(cursor, List.of(), List.of(), SplitPage.Gate.NONE, false);
    }
}
