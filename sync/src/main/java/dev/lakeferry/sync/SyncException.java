package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sync.internal.table.SyncRequest;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.util.ExceptionUtils;

/** A sync, a verify or a status check has failed. The message is one line for the user, and holds no secret. */
@PublicEvolving
public final class SyncException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean refusal;

    SyncException(Exception failure, SyncRequest request) {
        this(failure, request.hideSecrets(failure));
    }

    SyncException(Exception failure, Exception withoutSecrets) {
        super(Failures.line(withoutSecrets), withoutSecrets);
        this.refusal = failure instanceof IllegalArgumentException
                || ExceptionUtils.findThrowable(failure, Refusal.class).isPresent();
    }

    /** Whether the same call would fail again until someone follows the message's remedy. If not, it may be an outage. */
    public boolean isRefusal() {
        return refusal;
    }
}
