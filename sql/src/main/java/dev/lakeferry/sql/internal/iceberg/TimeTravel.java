package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.IcebergSourceOptions;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.DynamicTableFactory;

/**
 * Carries the time of {@code FOR SYSTEM_TIME AS OF} from the catalog to the source. It refuses a query that reads one
 * table at two times, since Flink's planner takes those for the same scan and would give the rows of one time for both.
 */
final class TimeTravel {
    private static final String TIME = "system-time";

    /** For each scan of the query that this thread is converting, its time. */
    private static final ThreadLocal<Map<List<Object>, Optional<String>>> SCANS = new ThreadLocal<>();

    private TimeTravel() {}

    static Map<String, String> optionsAt(long timestamp) {
        return Map.of(TIME, Long.toString(timestamp));
    }

    /** Flink tells a catalog nothing of statements. But it looks up a query's tables before it converts the query. */
    static void tableLookedUp() {
        if (!converting()) {
            SCANS.remove();
        }
    }

    /** Returns the scan's options, with its time as the source's option. */
    static Map<String, String> resolve(DynamicTableFactory.Context scan) {
        Map<String, String> options = new HashMap<>(scan.getCatalogTable().getOptions());
        Optional<String> time = Optional.ofNullable(options.remove(TIME));
        String table = scan.getObjectIdentifier().asSummaryString();
        if (TableLocation.isOfCatalog(options) && converting()) {
            if (SCANS.get() == null) {
                SCANS.set(new HashMap<>());
            }
            if (!SCANS.get()
                    .computeIfAbsent(List.of(table, Map.copyOf(options)), unused -> time)
                    .equals(time)) {
                throw new ValidationException(
                        "Cannot read %s at two times in one query with FOR SYSTEM_TIME AS OF: Flink would read one of them twice. Give the times as hints, such as /*+ OPTIONS('as-of-timestamp' = '%s') */."
                                .formatted(table, time.orElse("1767225600000")));
            }
        }
        if (time.isPresent() && options.put(IcebergSourceOptions.AS_OF_TIMESTAMP.key(), time.get()) != null) {
            throw new ValidationException(
                    "Cannot read %s with both FOR SYSTEM_TIME AS OF and 'as-of-timestamp'. Remove one."
                            .formatted(table));
        }
        return options;
    }

    private static boolean converting() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().endsWith(".SqlToRelConverter")));
    }
}
