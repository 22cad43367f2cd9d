package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import org.apache.flink.annotation.PublicEvolving;

/**
 * A sync, a verify or a status check was refused, or has given up. The message is one line for the user: it names the cause
 * and the remedy, and holds no secret.
 */
@PublicEvolving
public final class SyncException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    SyncException(String line) {
        super(line);
    }

    SyncException(Exception withoutSecrets) {
        super(Failures.line(withoutSecrets), withoutSecrets);
    }
}
