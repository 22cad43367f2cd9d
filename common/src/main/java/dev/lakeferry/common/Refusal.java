package dev.lakeferry.common;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * A failure that trying again cannot mend, so Flink does not restart the job for it. Its message is for the user: it
 * names the cause and the remedy.
 */
@Internal
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public class Refusal extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
        super(message);
    }

    public Refusal(String message, Throwable cause) {
        super(message, cause);
    }
}
