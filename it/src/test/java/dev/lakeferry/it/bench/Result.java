package dev.lakeferry.it.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * The raw figures of one work, which are kept in a file until it runs again.
 *
 * @param other the stock side's runs; for growth, ours on the base table
 */
record Result(String measured, String note, List<Run> ours, List<Run> other, List<Window> windows) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** A cold run counts from the start of its JVM. */
    record Run(
            boolean cold,
            long rows,
            long millis,
            long cpuMillis,
            long peakBytes,
            long liveHeapBytes,
            long outputBytes) {}

    /** Commits in a row, with the sync's CPU time over them, and its sizes after the last. */
    record Window(
            List<Double> latencyMillis, long cpuMillis, long liveHeapBytes, long checkpointBytes, long positionBytes) {
        double latency(double quantile) {
            return Result.quantile(latencyMillis, millis -> millis, quantile);
        }

        double cpuPerCommit() {
            return (double) cpuMillis / latencyMillis.size();
        }
    }

    static Result of(String note, List<Run> ours, List<Run> other) {
        return new Result(now(), note, ours, other, List.of());
    }

    static Result of(String note, List<Window> windows) {
        return new Result(now(), note, List.of(), List.of(), windows);
    }

    static Optional<Result> stored(Work work) throws IOException {
        return Files.exists(file(work))
                ? Optional.of(JSON.readValue(file(work).toFile(), Result.class))
                : Optional.empty();
    }

    static void forget(Work work) throws IOException {
        Files.deleteIfExists(file(work));
    }

    void store(Work work) throws IOException {
        JSON.writerWithDefaultPrettyPrinter().writeValue(file(work).toFile(), this);
    }

    /** Only the cold runs, or only the warm ones. */
    Result only(boolean cold) {
        Predicate<Run> wanted = run -> run.cold() == cold;
        return new Result(
                measured,
                note,
                ours.stream().filter(wanted).toList(),
                other.stream().filter(wanted).toList(),
                windows);
    }

    /** Our speed as a multiple of the other's, by the medians. */
    double ratio() {
        ToDoubleFunction<Run> perRow = run -> (double) run.millis() / run.rows();
        return quantile(other, perRow, 0.5) / quantile(ours, perRow, 0.5);
    }

    static <T> double quantile(List<T> all, ToDoubleFunction<T> figure, double quantile) {
        double[] sorted = all.stream().mapToDouble(figure).sorted().toArray();
        double at = quantile * (sorted.length - 1);
        int below = (int) at;
        return sorted[below] + (at - below) * (sorted[(int) Math.ceil(at)] - sorted[below]);
    }

    private static Path file(Work work) {
        return Settings.OUT.resolve(work.name().toLowerCase(Locale.ROOT).replaceAll("\\W+", "-") + ".json");
    }

    private static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
