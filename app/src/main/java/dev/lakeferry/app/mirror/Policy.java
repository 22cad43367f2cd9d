package dev.lakeferry.app.mirror;

import dev.lakeferry.source.internal.spec.Budget;
import java.io.Serializable;

/**
 * What a run does about the things that a source can do to it.
 *
 * @param trustKey whether steps skip the search for other rows with a changed row's key
 * @param budget tests shrink it, so that small tables take the paths of large ones
 */
public record Policy(boolean trustKey, OnDuplicateKey onDuplicateKey, OnExpired onExpired, Budget budget)
        implements Serializable {

    public static final Policy DEFAULT = new Policy(false, OnDuplicateKey.KEEP, OnExpired.RELOAD, Budget.DEFAULT);

    /** When the source holds several rows with one key. */
    public enum OnDuplicateKey {
        /** The target keeps one of them, and is not called equal. */
        KEEP,
        FAIL
    }

    /** When the source no longer has the snapshot that the target records. */
    public enum OnExpired {
        RELOAD,
        STOP
    }
}
