package dev.lakeferry.sync;

import dev.lakeferry.sync.internal.step.TableProgress;
import java.time.Duration;
import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * Where one table of a job stands.
 *
 * @param name the source's name in its warehouse
 * @param sourceSnapshot the Iceberg snapshot that the target has reached; null if none yet, or if the source is empty
 * @param failure why the table is {@code FAILED}
 * @param note why a table that is {@code UP_TO_DATE} does not equal that snapshot, such as duplicate keys; null if it does
 * @param shareDone of a load, from 0 to 1; null if the source does not state its size
 * @param timeLeft of a load, at its speed so far
 */
@PublicEvolving
public record TableReport(
        String name,
        State state,
        @Nullable Long sourceSnapshot,
        @Nullable String failure,
        @Nullable String note,
        @Nullable Double shareDone,
        @Nullable Duration timeLeft) {

    /** What the job is doing with a table. */
    @PublicEvolving
    public enum State {
        /** Its turn has yet to come. */
        WAITING,
        /** All its rows are being written. */
        LOADING,
        /** A change is being written. */
        SYNCING,
        UP_TO_DATE,
        /** It is tried again later, unless the job is about to end. */
        FAILED,
        /** The source is gone. The target is kept. */
        DROPPED,
        /** The target was cut over, and is left alone. */
        DETACHED
    }

    static List<TableReport> of(List<TableProgress> tables) {
        return tables.stream()
                .map(table -> new TableReport(
                        table.name(),
                        State.valueOf(table.state().name()),
                        table.snapshot(),
                        table.failure(),
                        table.note(),
                        table.shareDone(),
                        table.timeLeft()))
                .toList();
    }
}
