package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sql.internal.table.TableLocation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.ValidationException;

/**
 * Knows the Paimon sinks of the job that is being planned, which Flink does not tell a connector. It gives each a uid
 * that is the same in every session, and keeps two of them from writing the same buckets.
 */
final class JobSinks {
    /** The planner sets this for each job. One environment serves all the jobs of a session. */
    private static final ConfigOption<Long> PLANNED_AT =
            ConfigOptions.key("__table.query-start.epoch-time__").longType().defaultValue(0L);

    private static final Map<StreamExecutionEnvironment, JobSinks> PLANNING = new WeakHashMap<>();

    private record Sink(TableLocation table, Map<String, String> partition, boolean exclusive) {
        boolean clashesWith(Sink other) {
            return (exclusive || other.exclusive)
                    && table.equals(other.table)
                    && partition.entrySet().stream()
                            .allMatch(value -> other.partition
                                    .getOrDefault(value.getKey(), value.getValue())
                                    .equals(value.getValue()));
        }
    }

    private final long plannedAt;
    private final List<Sink> sinks = new ArrayList<>();

    private JobSinks(long plannedAt) {
        this.plannedAt = plannedAt;
    }

    /**
     * Returns the new sink's uid.
     *
     * @param exclusive whether it must be the only writer of its partitions
     */
    static synchronized String add(
            StreamExecutionEnvironment env,
            ReadableConfig job,
            TableLocation table,
            Map<String, String> partition,
            boolean exclusive) {
        long plannedAt = job.get(PLANNED_AT);
        JobSinks known = PLANNING.get(env);
        if (known == null || known.plannedAt != plannedAt || plannedAt == 0) {
            known = new JobSinks(plannedAt);
            PLANNING.put(env, known);
        }
        var sink = new Sink(table, partition, exclusive);
        if (known.sinks.stream().anyMatch(sink::clashesWith)) {
            throw new ValidationException(
                    "Cannot write %s from two INSERTs of one job: with a primary key or an overwrite, a partition takes one writer. Join the queries with UNION ALL."
                            .formatted(table));
        }
        known.sinks.add(sink);
        long namesakes = known.sinks.stream()
                .filter(other -> other.table().shortName().equals(table.shortName()))
                .count();
        return "paimon-sink " + table.shortName() + (namesakes == 1 ? "" : " " + namesakes);
    }
}
