package dev.lakeferry.app.cli;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.SyncResult;
import dev.lakeferry.sync.TableReport;
import dev.lakeferry.sync.TableReport.State;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The progress of a job with many tables: a line of counts, and a lasting line for each table that needs attention. */
final class TablesProgress implements AutoCloseable {
    private static final int MOST_NAMED = 3;

    private final ProgressLine line;
    private final long started = System.nanoTime();
    // What was last said of each table that was worth a line.
    private final Map<String, String> said = new HashMap<>();

    TablesProgress(PrintWriter out) {
        this.line = new ProgressLine(out);
    }

    void note(String text) {
        line.note(Failures.printable(text));
    }

    /** Shows the job's progress until it ends, or until {@code enough} holds. Returns the last that it saw of the tables. */
    List<TableReport> follow(SyncJob job, Predicate<List<TableReport>> enough) throws InterruptedException {
        try {
            Optional<SyncResult> result = job.watch(progress -> {
                show(progress);
                return enough.test(progress.tables());
            });
            result.ifPresent(this::finish);
            return result.map(SyncResult::tables).orElse(List.of());
        } catch (CancellationException e) {
            note("Stopped. The same command goes on from the last commits.");
            ProgressLine.failIfBounded(job);
            return List.of();
        }
    }

    private void show(SyncJob.Progress progress) {
        if (progress.notice() != null) {
            progress.notice().lines().forEach(this::note);
        }
        if (progress.tables().isEmpty()) {
            return;
        }
        progress.tables().forEach(this::remark);
        String text = Failures.printable(Report.count(progress.rows(), "row") + "; " + counts(progress.tables()));
        line.draw(text, text.replaceAll(" with [^,]* left", ""));
    }

    private void finish(SyncResult result) {
        result.tables().forEach(this::remark);
        note("Done: %s in %s; %s."
                .formatted(
                        Report.count(result.rows(), "row"),
                        ProgressLine.time(Duration.ofNanos(System.nanoTime() - started)),
                        counts(result.tables())));
    }

    private void remark(TableReport table) {
        String remark =
                switch (table.state()) {
                    case FAILED -> "failed: " + table.failure();
                    case DROPPED -> "was dropped from the source. Its target is kept.";
                    case DETACHED -> "is detached, and is left alone.";
                    case UP_TO_DATE ->
                        table.note() != null
                                ? "has caught up. " + table.note()
                                : said.remove(table.name()) != null ? "" : null;
                    case WAITING, LOADING, SYNCING -> null;
                };
        if (remark != null && remark.isEmpty()) {
            note(table.name() + " is up to date again.");
        } else if (remark != null && !remark.equals(said.put(table.name(), remark))) {
            note(table.name() + " " + remark);
        }
    }

    /** Such as "97 up to date, 1 loading (shop.orders 40% with 3 min left), 2 failed (crm.a, crm.b)". */
    private static String counts(List<TableReport> tables) {
        var text = new StringJoiner(", ");
        for (State state : List.of(
                State.UP_TO_DATE,
                State.FAILED,
                State.LOADING,
                State.SYNCING,
                State.WAITING,
                State.DROPPED,
                State.DETACHED)) {
            List<TableReport> some = tables.stream()
                    .filter(table -> table.state() == state && !isUnequal(table))
                    .toList();
            if (!some.isEmpty()) {
                text.add(Report.number(some.size()) + " "
                        + state.name().toLowerCase(Locale.ROOT).replace('_', ' ')
                        + (state == State.FAILED || state == State.LOADING ? names(some) : ""));
            }
        }
        List<TableReport> unequal =
                tables.stream().filter(TablesProgress::isUnequal).toList();
        if (!unequal.isEmpty()) {
            text.add(Report.number(unequal.size()) + " caught up but not equal" + names(unequal));
        }
        return text.toString();
    }

    private static boolean isUnequal(TableReport table) {
        return table.state() == State.UP_TO_DATE && table.note() != null;
    }

    private static String names(List<TableReport> tables) {
        return tables.stream()
                .limit(MOST_NAMED)
                .map(TablesProgress::name)
                .collect(Collectors.joining(", ", " (", tables.size() > MOST_NAMED ? ", ...)" : ")"));
    }

    private static String name(TableReport table) {
        Double share = table.shareDone();
        Duration left = table.timeLeft();
        return share == null || left == null || left.toSeconds() == 0
                ? table.name()
                : "%s %s%% with %s left".formatted(table.name(), (int) (100 * share), ProgressLine.time(left));
    }

    @Override
    public void close() {
        line.close();
    }
}
