package dev.lakeferry.source.internal.rows;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;

/**
 * Counts, key by key, the rows that a change of snapshot added, removed and left alone. More keys than fit in memory are
 * first spread over temporary files by hash, so the time grows with the rows and the heap does not.
 */
@Internal
public final class KeyCounter implements Closeable {
    private static final int MOST_FILES = 512;

    /** What one row says of its key. The rows of the change come first, and then those that a search found. */
    @Internal
    public enum Event {
        /** A row of a new file. */
        ADDED,
        /** A row of an old file whose delete is gone. The search finds it again. */
        REVIVED,
        REMOVED,
        /** An equality delete removed every old row of the key, however many there were. */
        CLEARED,
        /** A live row of an old file, in the newer snapshot. */
        FOUND,
        /** A live row of the older snapshot. */
        FOUND_BEFORE
    }

    /**
     * What the tally comes to.
     *
     * @param duplicatesGained by how much the rows outnumber their keys more than before; negative if less
     * @param survivorFiles the files, by the number given with {@link Event#FOUND}, that hold a key which was only removed
     */
    @Internal
    public record Result(long duplicatesGained, BitSet survivorFiles) {}

    private static final List<Event> EVENTS = List.of(Event.values());

    private final List<Path> paths = new ArrayList<>();
    private final List<DataOutputStream> spills = new ArrayList<>();
    private final BitSet survivorFiles = new BitSet();
    private Counts counts = new Counts();

    /** For a change of at most {@code rows} rows, with {@code capacity} keys in memory at a time. */
    public KeyCounter(long rows, int capacity) throws IOException {
        long files = rows <= capacity ? 0 : Math.min(MOST_FILES, rows / Math.max(1, capacity) + 1);
        try {
            while (spills.size() < files) {
                Path path = Files.createTempFile("lakeferry-keys", null);
                paths.add(path);
                spills.add(new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(path))));
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    public void add(Fingerprint key, Event event, int file) throws IOException {
        if (spills.isEmpty()) {
            counts.add(key.high(), key.low(), event, file);
            return;
        }
        // Not KeyTable's own hash, or one file's keys would crowd together in it.
        long hash = (key.high() * 31 + key.low()) * 0xD6E8FEB86659FD93L;
        DataOutputStream out = spills.get((int) ((hash >>> 33) % spills.size()));
        out.writeByte(EVENTS.indexOf(event));
        out.writeLong(key.high());
        out.writeLong(key.low());
        out.writeInt(file);
    }

    /** Whether a key may have lost rows and gained none. */
    public boolean mayHaveLostKeys() {
        return !spills.isEmpty() || counts.any(key -> counts.net[key] < 0 && !counts.added.get(key));
    }

    /** Whether a key may have another number of rows than before. */
    public boolean mayHaveChangedCounts() {
        return !spills.isEmpty() || counts.any(key -> counts.net[key] != 0);
    }

    public Result finish() throws IOException {
        long gained = counts.duplicatesGained();
        for (int i = 0; i < spills.size(); i++) {
            spills.get(i).close();
            counts = new Counts();
            try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(paths.get(i))))) {
                for (int event = in.read(); event >= 0; event = in.read()) {
                    counts.add(in.readLong(), in.readLong(), EVENTS.get(event), in.readInt());
                }
            }
            gained += counts.duplicatesGained();
        }
        return new Result(gained, survivorFiles);
    }

    @Override
    public void close() {
        spills.forEach(IOUtils::closeQuietly);
        paths.forEach(IOUtils::deleteFileQuietly);
    }

    /** The keys that are in memory, each under a number. */
    private final class Counts {
        private final KeyTable numbers = new KeyTable();
        private final BitSet added = new BitSet();
        private final BitSet cleared = new BitSet();
        private int[] net = new int[64];
        private int[] after = new int[64];
        private int[] before = new int[64];

        void add(long high, long low, Event event, int file) {
            int key = (int) numbers.get(high, low) - 1;
            if (key < 0 && (event == Event.FOUND || event == Event.FOUND_BEFORE)) {
                return;
            }
            key = key < 0 ? newKey(high, low) : key;
            switch (event) {
                case ADDED, REVIVED -> {
                    added.set(key);
                    net[key]++;
                    after[key] += event == Event.ADDED ? 1 : 0;
                }
                case REMOVED -> net[key]--;
                case CLEARED -> cleared.set(key);
                case FOUND -> {
                    after[key]++;
                    if (!added.get(key)) {
                        survivorFiles.set(file);
                    }
                }
                case FOUND_BEFORE -> before[key]++;
            }
        }

        /** Of a cleared key, the change itself tells all the rows that are left. */
        boolean any(IntPredicate test) {
            return IntStream.range(0, numbers.size()).anyMatch(key -> !cleared.get(key) && test.test(key));
        }

        long duplicatesGained() {
            long gained = 0;
            for (int key = 0; key < numbers.size(); key++) {
                int rowsBefore = cleared.get(key) ? before[key] : after[key] - net[key];
                gained += Math.max(0, after[key] - 1) - Math.max(0, rowsBefore - 1);
            }
            return gained;
        }

        private int newKey(long high, long low) {
            int key = numbers.size();
            numbers.raise(high, low, key + 1L);
            if (key == net.length) {
                net = Arrays.copyOf(net, 2 * key);
                after = Arrays.copyOf(after, 2 * key);
                before = Arrays.copyOf(before, 2 * key);
            }
            return key;
        }
    }
}
