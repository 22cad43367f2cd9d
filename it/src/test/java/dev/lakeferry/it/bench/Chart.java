package dev.lakeferry.it.bench;

import static dev.lakeferry.it.bench.Report.format;

import java.util.Map;

/** A bar for each work's ratio, on a log scale. */
final class Chart {
    private static final int EVEN = 350;
    private static final int PER_DOUBLING = 55;

    private Chart() {}

    static String draw(Map<Work, Result> results) {
        var bars = new StringBuilder();
        int y = 52;
        for (Map.Entry<Work, Result> bar : results.entrySet()) {
            double ratio = bar.getValue().ratio();
            double end = x(ratio);

            bars.append(format(
                            "<text x='10' y='%s'>%s</text>%n",
                            y + 14, bar.getKey().title()))
                    .append(format(
                            "<rect x='%.0f' y='%s' width='%.0f' height='18' fill='#2b6cb0'/>%n",
                            Math.min(EVEN, end), y, Math.abs(end - EVEN)))
                    .append(format("<text x='%.0f' y='%s'>%.1fx</text>%n", Math.max(EVEN, end) + 8, y + 14, ratio));
            y += 28;
        }
        return format("""
                <svg xmlns='http://www.w3.org/2000/svg' width='780' height='%s' font-family='sans-serif' font-size='13'>
                <rect width='100%%' height='100%%' fill='white'/>
                <text x='10' y='20'>Speed as a multiple of the stock connectors', warm, on a log scale.</text>
                <text x='10' y='37'>The black line is 1x.</text>
                <path d='M%s 46V%s' stroke='black'/>
                %s</svg>
                """, y + 6, EVEN, y, bars);
    }

    private static double x(double ratio) {
        return EVEN + PER_DOUBLING * Math.log(ratio) / Math.log(2);
    }
}
