package dev.lakeferry.sync;

import dev.lakeferry.sync.internal.table.SyncRequest;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * What a call of {@link WarehouseSync} found or did for one table.
 *
 * @param table the source's name in its warehouse, such as {@code shop.orders}
 * @param target the target's folder or name; null if the table was refused one
 * @param result null unless the kind is {@code DONE}
 * @param message why there is no result, in one line
 */
@PublicEvolving
public record TableOutcome<T>(
        String table,
        @Nullable String target,
        Kind kind,
        @Nullable T result,
        @Nullable String message) {
    /** How the call ended for the table. */
    @PublicEvolving
    public enum Kind {
        /** There is a result, which may tell of problems. */
        DONE,
        /** The table was refused, or could not be read. */
        FAILED,
        /** Nothing was done to it, since another table failed. */
        SKIPPED,
        /** It was cut over earlier, and is left alone. */
        DETACHED,
        /** The source is gone, and the target is kept. Only {@link WarehouseSync#status} looks for these. */
        DROPPED
    }

    static <T> TableOutcome<T> done(String table, SyncRequest request, T result) {
        return new TableOutcome<>(table, request.target().toString(), Kind.DONE, result, null);
    }

    static <T> TableOutcome<T> failed(String table, SyncRequest request, @Nullable String message) {
        return new TableOutcome<>(table, request.target().toString(), Kind.FAILED, null, message);
    }

    static <T> TableOutcome<T> detached(String table, Object target) {
        return new TableOutcome<>(table, target.toString(), Kind.DETACHED, null, "The target is its owner's now.");
    }

    /** The same end, in a call with another kind of result. */
    <U> TableOutcome<U> withoutResult() {
        return new TableOutcome<>(table, target, kind, null, message);
    }
}
