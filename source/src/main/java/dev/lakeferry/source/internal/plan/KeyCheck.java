package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.rows.EqualityKeys;
import dev.lakeferry.source.internal.rows.Fingerprint;
import dev.lakeferry.source.internal.rows.KeyCounter;
import dev.lakeferry.source.internal.rows.KeyCounter.Event;
import dev.lakeferry.source.internal.rows.RowSelector;
import dev.lakeferry.source.internal.rows.TableFiles;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.FileTask.Side;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.Schemas;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds out whether the keys that a step changes are in other rows too. Iceberg does not enforce keys, and where one of
 * two rows with a key is removed, a delete by key would lose the other.
 *
 * <p>It runs in the planner. It reads the key columns of the changed rows and then, unless each key was only updated, those
 * of the files whose statistics allow such a key.
 */
@Internal
public final class KeyCheck {

    /** How much the caller wants to know. */
    @Internal
    public enum Scope {
        SURVIVORS,
        /** Also the number of duplicates, where the older snapshot has none. */
        NEW_DUPLICATES,
        /** Also the number of duplicates, where the older snapshot has some. */
        ALL_DUPLICATES
    }

    /**
     * What the check found.
     *
     * @param survivors files that still hold a removed key. Emitting their rows again gives each such key a live row
     * @param duplicatesGained see {@link KeyCounter.Result}; it means nothing unless the scope asks for it
     */
    @Internal
    public record Result(List<FileChange> survivors, long duplicatesGained) {
        public static final Result NOTHING = new Result(List.of(), 0);
    }

    private final Table table;
    private final ReadSpec read;
    private final SplitPacker packer;
    private final DeleteManifestCache cache;
    private final TableFiles files;
    private final RowSelector selector;
    private final Schema keyColumns;
    private final Fingerprint fingerprint;
    private final KeyRange range;
    private boolean anyCleared;

    private interface KeyAction {
        void accept(RowData key, FileTask task, int fileNumber) throws IOException;
    }

    public KeyCheck(Table table, ReadSpec read, SplitPacker packer, DeleteManifestCache cache) {
        this.table = table;
        this.read = read;
        this.packer = packer;
        this.cache = cache;
        this.files = new TableFiles(table, () -> Thread.currentThread().isInterrupted());
        this.selector = new RowSelector(files, read, new EqualityKeys());
        this.keyColumns = Schemas.optionalUnless(read.keyColumns(), id -> false);
        this.fingerprint = new Fingerprint(FlinkTypes.rowType(keyColumns, TimeMapping.MICROS));
        this.range = new KeyRange(keyColumns);
    }

    public Result run(SnapshotDiff diff, Snapshot from, @Nullable Snapshot to, Scope scope) throws IOException {
        boolean counts = scope != Scope.SURVIVORS;
        long rows = 0;
        boolean removesRows = false;
        try (CloseableIterable<FileChange> changes = changes(diff)) {
            for (FileChange change : changes) {
                rows += change.rows();
                removesRows |= change.task().side() == Side.REMOVED;
            }
        }
        if (rows == 0 || !(counts || removesRows)) {
            return Result.NOTHING;
        }
        try (var counter = new KeyCounter(rows, packer.limits().joinedRows())) {
            forEachKey(changes(diff), (key, task, number) -> {
                Event event = eventOf(task);
                anyCleared |= event == Event.CLEARED;
                if (counts || event == Event.REMOVED) {
                    range.include(key);
                }
                counter.add(fingerprint, event, number);
            });
            if (counts ? counter.mayHaveChangedCounts() : counter.mayHaveLostKeys()) {
                forEachKey(
                        oldFilesInRange(diff, to),
                        (key, task, number) -> counter.add(fingerprint, Event.FOUND, number));
            }
            if (scope == Scope.ALL_DUPLICATES && anyCleared) {
                forEachKey(
                        filesInRange(from),
                        (key, task, number) -> counter.add(fingerprint, Event.FOUND_BEFORE, number));
            }
            KeyCounter.Result result = counter.finish();
            return new Result(survivors(diff, to, result.survivorFiles()), result.duplicatesGained());
        }
    }

    private static Event eventOf(FileTask task) {
        return switch (task.side()) {
            case REMOVED -> Event.REMOVED;
            case REMOVED_KEYS -> Event.CLEARED;
            case ADDED, LOADED -> task.deadUnder() == null ? Event.ADDED : Event.REVIVED;
        };
    }

    private static CloseableIterable<FileChange> changes(SnapshotDiff diff) {
        return CloseableIterable.concat(
                List.of(diff.removals(ManifestPosition.START), diff.additions(ManifestPosition.START)));
    }

    private CloseableIterable<FileChange> filesInRange(@Nullable Snapshot snapshot) {
        var narrowed = new ReadSpec(
                read.table(),
                read.output(),
                Expressions.and(read.filter(), range.filter(read.table())),
                read.time(),
                read.mode(),
                read.key());
        return new SnapshotDiff(table, narrowed, cache, null, snapshot, false).additions(ManifestPosition.START);
    }

    /** The new files' rows are counted already. A file can be listed twice, and be new only once. */
    private CloseableIterable<FileChange> oldFilesInRange(SnapshotDiff diff, @Nullable Snapshot to) throws IOException {
        Map<StoredFile, Integer> newFiles = new HashMap<>();
        try (CloseableIterable<FileChange> additions = diff.additions(ManifestPosition.START)) {
            for (FileChange change : additions) {
                if (eventOf(change.task()) == Event.ADDED) {
                    newFiles.merge(change.task().file(), 1, Integer::sum);
                }
            }
        }
        return CloseableIterable.filter(filesInRange(to), change -> {
            StoredFile file = change.task().file();
            return !newFiles.containsKey(file) || newFiles.merge(file, -1, Integer::sum) < 0;
        });
    }

    private List<FileChange> survivors(SnapshotDiff diff, @Nullable Snapshot to, BitSet numbers) throws IOException {
        List<FileChange> survivors = new ArrayList<>();
        if (!numbers.isEmpty()) {
            try (CloseableIterable<FileChange> candidates = oldFilesInRange(diff, to)) {
                int number = 0;
                for (FileChange change : candidates) {
                    if (numbers.get(number++)) {
                        FileTask task = change.task();
                        var again = FileTask.whole(Side.ADDED, task.file(), task.constants(), task.liveUnder(), null);
                        survivors.add(new FileChange(change.position(), change.file(), again, change.rows()));
                    }
                }
            }
        }
        return survivors;
    }

    /** Takes the fingerprint of each key before the action sees it. A null key is left to the reader, which refuses it. */
    private void forEachKey(CloseableIterable<FileChange> changes, KeyAction action) throws IOException {
        try (var pages = new ChangePages(changes, packer)) {
            int next = 0;
            while (pages.hasNext()) {
                List<FileTask> tasks =
                        pages.next().stream().map(FileChange::task).toList();
                Iterator<RoaringBitmap> rows = selector.of(tasks).iterator();
                for (FileTask task : tasks) {
                    int number = next++;
                    files.forEach(task, keyColumns, TimeMapping.MICROS, rows.next(), (key, position) -> {
                        if (isWhole(key)) {
                            fingerprint.take(key);
                            action.accept(key, task, number);
                        }
                    });
                }
            }
        }
    }

    private static boolean isWhole(RowData key) {
        for (int i = 0; i < key.getArity(); i++) {
            if (key.isNullAt(i)) {
                return false;
            }
        }
        return true;
    }
}
