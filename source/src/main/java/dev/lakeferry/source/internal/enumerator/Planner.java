package dev.lakeferry.source.internal.enumerator;

import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.annotation.Internal;

/** Gives an enumerator its splits. It is called on one worker thread, one call at a time. */
@Internal
public interface Planner<S, C> extends Closeable {

    /** Plans the page after the cursor. After a failure it is asked again with the same cursor. */
    Page<S, C> next(C cursor) throws IOException;
}
