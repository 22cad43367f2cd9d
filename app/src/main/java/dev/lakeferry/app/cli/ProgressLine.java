package dev.lakeferry.app.cli;

import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.app.mirror.Status;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Progress as one line that is redrawn on a terminal, and as a plain line for each change elsewhere. */
final class ProgressLine {
    private static final String ERASE = "\r\033[K";
    // A terminal that wraps the line would leave its start behind at each redraw.
    private static final String NO_WRAP = "\033[?7l%s\033[?7h";

    private final PrintWriter out;
    private final boolean live;
    private final long started = System.nanoTime();
    private long countedAt = started;
    private long rows;
    private String shown = "";
    private boolean open;

    ProgressLine(PrintWriter out, boolean live) {
        this.out = out;
        this.live = live;
    }

    void show(long rowsNow, Status status) {
        long now = System.nanoTime();
        long rate = Math.round(Math.max(0, rowsNow - rows) * 1e9 / Math.max(1, now - countedAt));
        rows = rowsNow == 0 ? rows : rowsNow;
        countedAt = now;
        String snapshot =
                status.target().position() == null ? "first load" : "snapshot " + name(status.targetSnapshot());
        Position position = status.target().position();
        long duplicates = position == null ? 0 : position.duplicates();
        String lag = status.current()
                ? "up to date"
                : "lag " + time(status.lag()) + (duplicates == 0 ? "" : ", duplicate keys: " + duplicates);
        String line = String.format(Locale.ROOT, "%,d rows, %,d rows/s, %s, %s", rows, rate, snapshot, lag);
        draw(line, rows + snapshot + status.current());
    }

    void trouble(String message) {
        draw("Retrying: " + message, message);
    }

    void finish(long total, @Nullable Position position, @Nullable String whyNotEqual) {
        Duration taken = Duration.ofNanos(System.nanoTime() - started);
        String snapshot = name(position == null ? null : position.snapshotId());
        note(String.format(
                Locale.ROOT,
                "Done: %,d rows in %s (%,d rows/s). %s",
                total,
                time(taken),
                total * 1_000 / Math.max(1, taken.toMillis()),
                whyNotEqual == null
                        ? "The target equals Iceberg snapshot %s.".formatted(snapshot)
                        : "The target is at Iceberg snapshot %s. %s".formatted(snapshot, whyNotEqual)));
    }

    void note(String text) {
        out.println(open ? ERASE + text : text);
        out.flush();
        open = false;
    }

    void close() {
        if (open) {
            out.println();
            out.flush();
        }
    }

    static String name(@Nullable Long snapshot) {
        return snapshot == null ? "none (empty)" : snapshot.toString();
    }

    static String time(Duration time) {
        if (time.toMinutes() < 2) {
            return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1e3);
        }
        return time.toHours() < 2
                ? time.toMinutes() + " min"
                : time.toDays() < 2 ? time.toHours() + " h" : time.toDays() + " days";
    }

    private void draw(String line, String gist) {
        if (live) {
            out.print(ERASE + NO_WRAP.formatted(line));
            open = true;
        } else if (!gist.equals(shown)) {
            out.println(line);
        }
        shown = gist;
        out.flush();
    }
}
