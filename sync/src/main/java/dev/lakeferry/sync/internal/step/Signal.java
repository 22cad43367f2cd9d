package dev.lakeferry.sync.internal.step;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/**
 * What a task sends down the job about a step, beside the {@link SyncStep} that begins it, its rows and its {@code FileChanges}.
 *
 * <p>A step has one or more parts. Each split ends with a {@link Done} on every channel, and the part's last split says how many
 * it has. So a task has all of a part once it has counted that many, whatever else the readers are busy with.
 */
@Internal
public sealed interface Signal extends Serializable {

    /** What the tasks do once they have all of a part. The planner hands out no more of the step until they have. */
    enum Action {
        /** Nothing: the removals of a large change must only come before its additions. */
        WAVE,
        /** Commit the files so far to the {@code LoadBranch}. */
        SAVE,
        /** Commit the step. */
        COMMIT,
        /** Commit what the load's branch holds. */
        PUBLISH;

        public boolean endsStep() {
            return this == COMMIT || this == PUBLISH;
        }
    }

    /**
     * The end of a part.
     *
     * @param senders how many times {@link Done} is sent in this part
     * @param cursor see {@code SavedLoad}
     */
    record EndOfPart(Action action, int senders, long cursor, long bytes) implements Serializable {
        public EndOfPart sentBy(int tasks) {
            return new EndOfPart(action, tasks, cursor, bytes);
        }
    }

    /** One split, or one task, has sent all that it has of this part. */
    record Done(@Nullable EndOfPart end) implements Signal {}

    /**
     * What a reader has done.
     *
     * @param unmappedFiles see {@code Position.unmappedFiles}
     */
    record Read(long rows, long copiedFiles, long copiedBytes, long decodedBytes, boolean unmappedFiles)
            implements Signal {}

    /** How many distinct keys a writer has of a load. */
    record Keys(long count) implements Signal {}

    /** It takes the place of a {@link Done}, so the part can never end. The cause holds no secret. */
    record Failed(SerializedThrowable cause) implements Signal {
        public static Failed of(SyncStep step, Exception failure) {
            return new Failed(new SerializedThrowable(step.sync().request().hideSecrets(failure)));
        }
    }

    /** The planner has given the step up, so every task forgets it. */
    record Abort() implements Signal {}
}
