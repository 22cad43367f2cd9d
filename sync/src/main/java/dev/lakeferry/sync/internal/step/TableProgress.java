package dev.lakeferry.sync.internal.step;

import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Where one table of a job stands, from the planner to the client. The library's {@code TableReport} explains the fields. */
@Internal
public record TableProgress(
        String name,
        State state,
        @Nullable Long snapshot,
        @Nullable String failure,
        @Nullable String note,
        @Nullable Double shareDone,
        @Nullable Duration timeLeft)
        implements Serializable {

    /** As the library's, by name. */
    public enum State {
        WAITING,
        LOADING,
        SYNCING,
        UP_TO_DATE,
        FAILED,
        DROPPED,
        DETACHED
    }

    public static TableProgress of(String name, State state, @Nullable Long snapshot, @Nullable String failure) {
        return new TableProgress(name, state, snapshot, failure, null, null, null);
    }
}
