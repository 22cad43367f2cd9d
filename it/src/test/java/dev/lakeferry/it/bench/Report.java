package dev.lakeferry.it.bench;

import com.sun.management.OperatingSystemMXBean;
import dev.lakeferry.it.bench.Result.Run;
import dev.lakeferry.it.bench.Result.Window;
import dev.lakeferry.it.bench.Work.Section;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Draws {@code results.md} and the chart from all the results that are stored. */
final class Report {
    private static final double MB = 1 << 20;
    private static final int HEAP_SLACK_MB = 32;

    private final Map<Work, Result> results = new LinkedHashMap<>();
    private final List<String> lines = new ArrayList<>();

    private Report() throws IOException {
        for (Work work : Work.all()) {
            Result.stored(work).ifPresent(result -> results.put(work, result));
        }
    }

    /** Returns the Markdown. */
    static String write() throws IOException {
        var report = new Report();
        report.lines.addAll(List.of("# Benchmark results", "", hardware()));
        report.targets();
        Map<Work, Result> warm = report.runs(Section.PAIRS, false);
        report.sides("Warm", warm);
        report.sides("Cold, from the start of the JVM", report.runs(Section.PAIRS, true));
        report.sides("Table features, warm", report.runs(Section.FEATURES, false));
        report.sides("Whole commands", report.runs(Section.COMMAND, true));
        report.growth();
        report.following();
        String text = String.join("\n", report.lines) + "\n";
        Files.writeString(Settings.OUT.resolve("results.md"), text);
        warm.keySet().removeIf(work -> work.shape() != Shape.MIXED);
        Files.writeString(Settings.OUT.resolve("performance.svg"), Chart.draw(warm));
        return text;
    }

    private void targets() {
        table(
                "Targets",
                "A ratio is our speed over stock's, by the medians: warm for `pairs` and `features`, cold for `command`.",
                "| Work | Target | Measured | Result | When |",
                "|---|---|---|---|---|");
        for (Work work : Work.all()) {
            Result result = results.get(work);
            if (result == null
                    || ((work.section() == Section.PAIRS || work.section() == Section.FEATURES)
                            && result.only(false).ours().isEmpty())) {
                row(work.name(), "", "", "not measured", "");
                continue;
            }
            switch (work.section()) {
                case PAIRS, FEATURES, COMMAND -> {
                    double ratio =
                            result.only(work.section() == Section.COMMAND).ratio();
                    verdict(work, format("%.1fx", work.target()), format("%.2fx", ratio), ratio >= work.target());
                }
                case GROWTH -> growthVerdicts(work, result.only(false));
                case FOLLOW -> followVerdicts(work, result.windows());
                case LATENCY -> {
                    Window all = result.windows().get(0);
                    double most = work.target() * Following.INTERVAL_MILLIS;
                    verdict(
                            work,
                            format("median %.0f ms, p99 %.0f ms", most, 2 * most),
                            format("%.0f ms, %.0f ms", all.latency(0.5), all.latency(0.99)),
                            all.latency(0.5) <= most && all.latency(0.99) <= 2 * most);
                }
            }
        }
    }

    private void growthVerdicts(Work work, Result warm) {
        double time = 1 / warm.ratio();
        verdict(
                work,
                format("time per row within %.1fx of the base", work.target()),
                format("%.2fx", time),
                time <= work.target());
        double heap = warm.ours().get(0).liveHeapBytes() / MB;
        double base = warm.other().get(0).liveHeapBytes() / MB;
        verdict(
                work,
                format("live heap within %.1fx of the base, plus %s MB", work.target(), HEAP_SLACK_MB),
                format("%.0f MB against %.0f", heap, base),
                heap <= work.target() * base + HEAP_SLACK_MB);
    }

    private void followVerdicts(Work work, List<Window> windows) {
        Map<String, ToDoubleFunction<Window>> figures = new LinkedHashMap<>();
        figures.put("heap", Window::liveHeapBytes);
        figures.put("state", window -> window.checkpointBytes() + window.positionBytes());
        figures.put("CPU per commit", Window::cpuPerCommit);
        figures.put("median latency", window -> window.latency(0.5));
        figures.forEach((name, figure) -> {
            double growth =
                    figure.applyAsDouble(windows.get(windows.size() - 1)) / figure.applyAsDouble(windows.get(0));
            verdict(
                    work,
                    format("%s: last tenth within %.2fx of the first", name, work.target()),
                    format("%.2fx", growth),
                    growth <= work.target());
        });
    }

    private void verdict(Work work, String target, String measured, boolean met) {
        row(
                work.name(),
                target,
                measured,
                met ? "met" : "**missed**",
                results.get(work).measured());
    }

    private void sides(String heading, Map<Work, Result> runs) {
        if (runs.isEmpty()) {
            return;
        }
        table(
                heading,
                "Each figure is the median, with the range. Memory is the peak resident size.",
                "| Work | Side | Runs | k rows/s | Seconds | CPU s | Memory MB | Output MB | Ratio |",
                "|---|---|--:|--:|--:|--:|--:|--:|--:|");
        runs.forEach((work, result) -> {
            String name = format(
                    "%s (%s, %,d rows)",
                    work.title(), work.shape(), result.ours().get(0).rows());
            side(name, "ours", result.ours(), format("**%.2fx**", result.ratio()));
            side("", "stock", result.other(), "");
        });
    }

    private void side(String name, String side, List<Run> runs, String ratio) {
        row(
                name,
                side,
                runs.size(),
                spread(runs, "%,.0f", run -> (double) run.rows() / run.millis()),
                format("%.1f", Result.quantile(runs, Run::millis, 0.5) / 1e3),
                spread(runs, "%.1f", run -> run.cpuMillis() / 1e3),
                spread(runs, "%,.0f", run -> run.peakBytes() / MB),
                spread(runs, "%,.0f", run -> run.outputBytes() / MB),
                ratio);
    }

    private void growth() {
        Map<Work, Result> runs = runs(Section.GROWTH, false);
        if (runs.isEmpty()) {
            return;
        }
        table(
                "Growth",
                "Ours alone, after a load of the base table to warm up. The base table's figures are in brackets. Live heap is the most that any collection left, so it can include old garbage.",
                "| Work | Rows | ns per row | Against the base | Live heap MB | Peak resident MB |",
                "|---|--:|--:|--:|--:|--:|");
        runs.forEach((work, result) -> row(
                work.title() + " (" + result.note() + ")",
                withBase(result, Run::rows),
                withBase(result, run -> run.millis() * 1e6 / run.rows()),
                format("**%.2fx**", 1 / result.ratio()),
                withBase(result, run -> run.liveHeapBytes() / MB),
                withBase(result, run -> run.peakBytes() / MB)));
    }

    private void following() {
        results.forEach((work, result) -> {
            List<Window> windows = result.windows();
            if (windows.isEmpty()) {
                return;
            }
            table(
                    work.section() == Section.FOLLOW ? "Following many commits" : "Commit to visible",
                    result.note() + " The heap is what a full collection leaves.",
                    "| Commits | Heap MB | Checkpoint bytes | Position bytes | CPU ms per commit | Median ms | p99 ms |",
                    "|---|--:|--:|--:|--:|--:|--:|");
            IntStream.of(0, windows.size() / 2, windows.size() - 1).distinct().forEach(index -> {
                Window window = windows.get(index);
                int length = window.latencyMillis().size();
                row(
                        format("%,d to %,d", index * length + 1, (index + 1) * length),
                        format("%.1f", window.liveHeapBytes() / MB),
                        window.checkpointBytes(),
                        window.positionBytes(),
                        Math.round(window.cpuPerCommit()),
                        Math.round(window.latency(0.5)),
                        Math.round(window.latency(0.99)));
            });
        });
    }

    private Map<Work, Result> runs(Section section, boolean cold) {
        Map<Work, Result> chosen = new LinkedHashMap<>(results);
        chosen.replaceAll((work, result) -> result.only(cold));
        chosen.entrySet()
                .removeIf(entry -> entry.getKey().section() != section
                        || entry.getValue().ours().isEmpty());
        return chosen;
    }

    private void table(String heading, String note, String header, String alignment) {
        lines.addAll(List.of("", "## " + heading, "", note, "", header, alignment));
    }

    private void row(Object... cells) {
        lines.add(Stream.of(cells).map(Object::toString).collect(Collectors.joining(" | ", "| ", " |")));
    }

    private static String spread(List<Run> runs, String style, ToDoubleFunction<Run> figure) {
        String least = format(style, Result.quantile(runs, figure, 0));
        String most = format(style, Result.quantile(runs, figure, 1));
        return least.equals(most)
                ? least
                : format(style + " (%s to %s)", Result.quantile(runs, figure, 0.5), least, most);
    }

    private static String withBase(Result result, ToDoubleFunction<Run> figure) {
        return format(
                "%,.0f (%,.0f)",
                figure.applyAsDouble(result.ours().get(0)),
                figure.applyAsDouble(result.other().get(0)));
    }

    private static String hardware() throws IOException {
        return format(
                "%s, %s cores, %.1f GB of memory; %s %s. Both sides run at parallelism %s with `%s`.",
                Files.readString(Path.of("/proc/cpuinfo"))
                        .replaceFirst("(?s)(?:.*?model name\\s*: ([^\\n]*))?.*", "$1"),
                Runtime.getRuntime().availableProcessors(),
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize() / MB / 1024,
                System.getProperty("java.vm.name"),
                Runtime.version(),
                Contender.PARALLELISM,
                String.join(" ", Fork.JVM));
    }

    static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
