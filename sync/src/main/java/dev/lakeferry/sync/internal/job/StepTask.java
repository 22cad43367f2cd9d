package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.step.Signal;
import java.io.Serializable;
import java.util.List;

/** One operator's work on one step. Its methods are never called at the same time. */
interface StepTask {
    /** Takes a row, or whatever else was sent for the committer. */
    void accept(WriterInput input) throws Exception;

    /** Ends a part, on a thread of its own. Returns what is to be sent to the committer. */
    List<Serializable> end(Signal.EndOfPart end) throws Exception;

    /** After the step's last part, or after a failure. It never throws. */
    void close();
}
