package dev.lakeferry.it.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** The benchmark's results, as a table and a chart. */
final class Report {

    /** One run; the first of a JVM is cold, and its {@code uptime} is then the time of a whole command. */
    record Run(long millis, long cpuMillis, long uptime, long peakKilobytes, long outputBytes) {}

    /** One side's runs of one work. */
    record Runs(long rows, List<Run> all) {
        private double warm(ToLongFunction<Run> figure, double quantile) {
            return Report.quantile(all.stream().skip(1).mapToLong(figure), quantile);
        }

        double seconds() {
            return warm(Run::millis, 0.5) / 1e3;
        }

        double coldSeconds() {
            return all.get(0).uptime() / 1e3;
        }

        String cells() {
            Run last = all.get(all.size() - 1);
            return format(
                    "%,.0f (%,.0f to %,.0f) | %.1f | %.1f | %,d | %,d",
                    rows / warm(Run::millis, 0.5),
                    rows / warm(Run::millis, 1),
                    rows / warm(Run::millis, 0),
                    warm(Run::cpuMillis, 0.5) / 1e3,
                    coldSeconds(),
                    last.peakKilobytes() >> 10,
                    last.outputBytes() >> 20);
        }
    }

    private final List<String> lines = new ArrayList<>(List.of(
            "| Work | Side | Warm, k rows/s | CPU s | Cold s | Peak MB | Output MB | Ratio, warm | Ratio, cold |",
            "|---|---|--:|--:|--:|--:|--:|--:|--:|"));
    private final Map<String, Double> ratios = new LinkedHashMap<>();

    void add(String work, Runs ours, Runs stock) {
        double ratio = stock.seconds() / ours.seconds();
        ratios.put(work, ratio);
        lines.add(format(
                "| %s | ours | %s | **%.1fx** | %.1fx |",
                work, ours.cells(), ratio, stock.coldSeconds() / ours.coldSeconds()));
        lines.add(format("| | stock | %s | | |", stock.cells()));
    }

    void latency(List<Long> millis) {
        lines.add("");
        lines.add(format(
                "Commit to visible, over %s commits: median %.0f ms, p99 %.0f ms.",
                millis.size(),
                quantile(millis.stream().mapToLong(m -> m), 0.5),
                quantile(millis.stream().mapToLong(m -> m), 0.99)));
    }

    void write(Path folder) throws IOException {
        Files.write(folder.resolve("results.md"), lines);
        var svg = new StringBuilder(format(
                "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='%s' font-family='sans-serif' font-size='13'>%n"
                        + "<rect width='100%%' height='100%%' fill='white'/>%n"
                        + "<text x='10' y='20'>Speed as a multiple of the stock connectors', warm, on a log scale. The line is 1x.</text>%n",
                44 + 26 * ratios.size()));
        int y = 34;
        for (Map.Entry<String, Double> bar : ratios.entrySet()) {
            double end = 330 + 60 * Math.log(bar.getValue()) / Math.log(2);
            svg.append(format(
                    "<text x='10' y='%s'>%s</text><rect x='%.0f' y='%s' width='%.0f' height='18' fill='#2b6cb0'/><text x='%.0f' y='%s'>%.1fx</text>%n",
                    y + 14,
                    bar.getKey(),
                    Math.min(330, end),
                    y,
                    Math.abs(end - 330),
                    Math.max(330, end) + 6,
                    y + 14,
                    bar.getValue()));
            y += 26;
        }
        Files.writeString(
                folder.resolve("performance.svg"), svg + format("<path d='M330 30V%s' stroke='black'/>%n</svg>%n", y));
    }

    private static double quantile(LongStream values, double quantile) {
        long[] sorted = values.sorted().toArray();
        double at = quantile * (sorted.length - 1);
        int below = (int) at;
        return sorted[below] + (at - below) * (sorted[(int) Math.ceil(at)] - sorted[below]);
    }

    private static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
