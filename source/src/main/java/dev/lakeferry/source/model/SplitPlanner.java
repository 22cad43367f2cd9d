package dev.lakeferry.source.model;

import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import org.apache.flink.annotation.Internal;

/** Gives an enumerator its splits. It is called on one worker thread, one call at a time. */
@Internal
public interface SplitPlanner<S, C> extends Closeable {

    /** Plans the page after the cursor. After a failure it is asked again with the same cursor. */
    SplitPage<S, C> next(C cursor) throws IOException;

    /** Called in place of {@link #next} while the readers are behind, so that gauges of the lag stay true. */
    default void refreshGauges() throws IOException {}

    /** Readers were given all splits up to this cursor. Called on the enumerator's thread, so it must not block. */
    default void handedOut(C cursor) {}

    /** Names the table and the cursor's snapshots in the enumerator's log. Any thread may call it. */
    default String describe(C cursor) {
        return String.valueOf(cursor);
    }

    /** The order in which splits that may go out do go out; equal ones keep theirs. Any thread may call it. */
    default Comparator<S> order() {
        return Comparator.comparingInt(split -> 0);
    }
}
