package dev.lakeferry.it.soak;

import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** The faults that are armed for one table, and a count of those that struck. */
public final class Faults {
    /** Where a fault strikes. */
    public enum Point {
        SOURCE_READ,
        TARGET_READ,
        TARGET_WRITE,
        DISK_FULL,
        COMMIT_FAILS,
        /** The snapshot is written, and its writer is told that it was not. */
        COMMIT_LIES,
        /** The committer dies just before its snapshot, so a restore finds it pending. */
        CRASH_BEFORE_COMMIT,
        /** The committer dies just after its snapshot, so a restore finds it pending and in the table. */
        CRASH_AFTER_COMMIT,
        TASK,
        CHECKPOINT
    }

    /** Ends a task as the loss of its process would, with no chance to retry. */
    static final class Crash extends Error {}

    private static final Map<String, Faults> BY_FOLDER = new ConcurrentHashMap<>();
    private static final Faults NONE = new Faults();

    private final Map<Point, Integer> callsLeft = new EnumMap<>(Point.class);
    private final Map<String, Integer> struck = new TreeMap<>();

    static Faults in(Path folder) {
        return BY_FOLDER.computeIfAbsent(folder.toString(), key -> new Faults());
    }

    static Faults of(String location) {
        return BY_FOLDER.entrySet().stream()
                .filter(entry -> location.contains(entry.getKey() + "/"))
                .map(Map.Entry::getValue)
                .findAny()
                .orElse(NONE);
    }

    /** The point's next call but {@code skip} fails. */
    synchronized void arm(Point point, int skip) {
        callsLeft.put(point, skip);
    }

    synchronized void disarm() {
        callsLeft.clear();
    }

    synchronized boolean strikes(Point point) {
        Integer left = callsLeft.computeIfPresent(point, (key, calls) -> calls - 1);
        if (left == null || left >= 0) {
            return false;
        }
        callsLeft.remove(point);
        count(point.name());
        return true;
    }

    void failIf(Point point, String message) throws IOException {
        if (strikes(point)) {
            throw new IOException(message + " (injected)");
        }
    }

    synchronized void count(String fault) {
        struck.merge(fault, 1, Integer::sum);
    }

    synchronized Map<String, Integer> struck() {
        return new TreeMap<>(struck);
    }
}
