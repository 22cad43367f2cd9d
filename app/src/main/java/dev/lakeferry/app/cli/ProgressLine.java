package dev.lakeferry.app.cli;

import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.SyncResult;
import dev.lakeferry.sync.SyncStatus;
import dev.lakeferry.sync.TableReport;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Progress as one line that is redrawn on a terminal, and as a plain line for each change elsewhere. */
final class ProgressLine implements AutoCloseable {
    private static final String ERASE = "\r\033[K";
    // A terminal that wraps the line would leave its start behind at each redraw.
    private static final String NO_WRAP = "\033[?7l%s\033[?7h";

    private final PrintWriter out;
    private final boolean live = Boolean.getBoolean("lakeferry.terminal");
    private final long started = System.nanoTime();
    private long countedAt = started;
    private long rows;
    private String shown = "";
    private boolean open;

    ProgressLine(PrintWriter out) {
        this.out = out;
    }

    /** Shows the job's progress until it ends, or until {@code enough} holds. */
    void follow(SyncJob job, Predicate<SyncStatus> enough) throws InterruptedException {
        try {
            job.watch(progress -> show(progress, enough)).ifPresent(this::finish);
        } catch (CancellationException e) {
            note("Stopped. The same command goes on from the last commit.");
            failIfBounded(job);
        }
    }

    /** A stop is the usual end of a job that follows. A script that waits for {@code --once} must not take it for success. */
    static void failIfBounded(SyncJob stopped) {
        if (stopped.isBounded()) {
            throw new CancellationException("The job was cancelled before it had caught up.");
        }
    }

    private boolean show(SyncJob.Progress progress, Predicate<SyncStatus> enough) {
        SyncStatus status = progress.status();
        if (progress.notice() != null) {
            note(progress.notice());
        }
        if (progress.failure() != null) {
            draw("Retrying: " + progress.failure(), progress.failure());
        } else if (status != null) {
            long now = System.nanoTime();
            long rate = Math.round(Math.max(0, progress.rows() - rows) * 1e9 / Math.max(1, now - countedAt));
            rows = progress.rows() == 0 ? rows : progress.rows();
            countedAt = now;
            String snapshot = (status.loaded() ? "snapshot " + name(status.targetSnapshot()) : "first load")
                    + progress.tables().stream().map(ProgressLine::share).collect(Collectors.joining());
            String lag = status.upToDate() ? "up to date" : "lag " + time(status.lag());
            String duplicates = status.duplicateRows() == 0 ? "" : ", duplicate keys: " + status.duplicateRows();
            draw(
                    String.format(Locale.ROOT, "%,d rows, %,d rows/s, %s, %s%s", rows, rate, snapshot, lag, duplicates),
                    rows + snapshot + status.upToDate());
        }
        return status != null && enough.test(status);
    }

    /** How far a table's load has come; empty if it is not loading. */
    static String share(TableReport table) {
        Double share = table.shareDone();
        Duration left = table.timeLeft();
        return share == null
                ? ""
                : ", " + (int) (share * 100) + "% loaded" + (left == null ? "" : ", " + time(left) + " left");
    }

    /** How the source's files got into the target. */
    static String bytes(SyncResult result) {
        return String.format(
                Locale.ROOT, "%,d bytes copied, %,d bytes decoded", result.bytesCopied(), result.bytesDecoded());
    }

    private void finish(SyncResult result) {
        Duration taken = Duration.ofNanos(System.nanoTime() - started);
        String snapshot = name(result.sourceSnapshot());
        note(String.format(
                Locale.ROOT,
                "Done: %,d rows in %s (%,d rows/s), %s. %s",
                result.rows(),
                time(taken),
                result.rows() * 1_000 / Math.max(1, taken.toMillis()),
                bytes(result),
                result.note() == null
                        ? "The target equals Iceberg snapshot %s.".formatted(snapshot)
                        : "The target is at Iceberg snapshot %s. %s".formatted(snapshot, result.note())));
    }

    void note(String text) {
        out.println(open ? ERASE + text : text);
        out.flush();
        open = false;
    }

    @Override
    public void close() {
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

    void draw(String line, String gist) {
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
