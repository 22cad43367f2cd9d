package dev.lakeferry.source.internal.enumerator;

import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * What an enumerator checkpoints. Readers keep the splits that they hold.
 *
 * @param open splits that may be handed out
 * @param held splits that wait behind {@code gate}
 * @param used whether a split was ever handed out, so that the next wave needs a fence
 */
@Internal
public record EnumeratorState<S, C>(C cursor, List<S> open, List<S> held, Page.Gate gate, boolean used) {

    public static <S, C> EnumeratorState<S, C> fresh(C cursor) {
        return new EnumeratorState<>(cursor, List.of(), List.of(), Page.Gate.NONE, false);
    }
}
