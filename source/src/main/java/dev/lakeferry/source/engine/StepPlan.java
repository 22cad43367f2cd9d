package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.plan.ChangePages;
import dev.lakeferry.source.internal.plan.DeleteManifestCache;
import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.KeyCheck;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.SnapshotDiff;
import dev.lakeferry.source.internal.plan.SplitPacker;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.plan.Step.Wave;
import dev.lakeferry.source.internal.spec.EventTime;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * The splits of one step from a snapshot to another, a page at a time: first the wave of removed rows, then that of
 * added rows. {@link StepPlanner} makes it. After a failure, resume from the {@code rest} of the last page.
 */
@Internal
public final class StepPlan implements Closeable {
    /** The cursor before a load's first file. */
    public static final long START = -1;

    /**
     * A page of splits.
     *
     * @param startsWave whether a key in these splits may also be in splits planned earlier
     * @param rest null when the step is planned to its end
     */
    public record Part(
            List<IcebergSplit> splits,
            boolean startsWave,
            @Nullable Step rest) {
        /** The one page of a step whose splits are known already. */
        public static Part only(List<IcebergSplit> splits) {
            return new Part(splits, true, null);
        }

        public boolean last() {
            return rest == null;
        }

        /** For {@link StepPlanner#load}: the last file of this page, as its manifest's number and its own. Sync stores it. */
        public long cursor() {
            return rest == null
                    ? Long.MAX_VALUE
                    : ((long) rest.position().manifest() << Integer.SIZE)
                            | rest.position().entry();
        }
    }

    private final Table table;
    private final ReadSpec read;
    private final @Nullable EventTime eventTime;
    private final SplitPacker packer;
    private final SnapshotDiff diff;
    private final Predicate<FileChange> wanted;
    private final DeleteManifestCache cache;

    private KeyCheck.@Nullable Result keys;
    private Step step;
    private @Nullable ChangePages pages;

    StepPlan(
            Table table,
            ReadSpec read,
            SplitSettings splitSettings,
            int parallelism,
            DeleteManifestCache cache,
            Step step) {
        this.table = table;
        this.read = read;
        this.eventTime = splitSettings.eventTime();
        this.packer = new SplitPacker(table, splitSettings, parallelism);
        this.cache = cache;
        this.step = step;
        this.keys = splitSettings.trustKey() ? KeyCheck.Result.NOTHING : null;
        Snapshot to = SnapshotHistory.required(table, step.to());
        this.diff = new SnapshotDiff(
                table, read, cache, SnapshotHistory.required(table, step.from()), to, eventTime != null);
        if (step.kind() == Step.Kind.OWN_FILES) {
            Set<String> own = new HashSet<>();
            SnapshotChanges.builderFor(table)
                    .snapshot(to)
                    .build()
                    .addedDataFiles()
                    .forEach(file -> own.add(file.location()));
            this.wanted = change -> own.contains(change.file().location());
        } else {
            this.wanted = change -> true;
        }
    }

    /** Runs the {@link KeyCheck} now, in this scope. Otherwise the plan runs it when it is due, for the survivors alone. */
    KeyCheck.Result checkKeys(KeyCheck.Scope scope) throws IOException {
        if (keys == null) {
            Snapshot from = SnapshotHistory.required(table, step.from());
            keys = from == null || read.mode() != ChangeMode.UPSERTS
                    ? KeyCheck.Result.NOTHING
                    : new KeyCheck(table, read, packer, cache)
                            .run(diff, from, SnapshotHistory.required(table, step.to()), scope);
        }
        return keys;
    }

    SnapshotDiff diff() {
        return diff;
    }

    public Part next() throws IOException {
        boolean startsWave = step.position().equals(ManifestPosition.START);
        if (eventTime != null) {
            return nextInTimeOrder(eventTime);
        }
        ChangePages current = pages == null ? open(step) : pages;
        pages = current;
        List<FileChange> page = current.next();
        if (current.hasNext()) {
            step = step.at(step.wave(), page.get(page.size() - 1).position());
            return new Part(packer.pack(page), startsWave, step);
        }
        close();
        if (step.wave() == Wave.ADDITIONS) {
            List<FileChange> last = new ArrayList<>(page);
            last.addAll(checkKeys(KeyCheck.Scope.SURVIVORS).survivors());
            return new Part(packer.pack(last), startsWave, null);
        }
        step = step.at(Wave.ADDITIONS, ManifestPosition.START);
        if (page.isEmpty()) {
            return next();
        }
        IcebergSplit joined = startsWave && read.mode() == ChangeMode.UPSERTS ? joined(page) : null;
        return joined == null ? new Part(packer.pack(page), startsWave, step) : new Part(List.of(joined), true, null);
    }

    /** The whole step as one split, if its keys fit a reader's memory. Then a key has one record, and one wave does. */
    private @Nullable IcebergSplit joined(List<FileChange> removals) throws IOException {
        try (ChangePages additions = open(step)) {
            List<FileChange> all = new ArrayList<>(removals);
            all.addAll(additions.next());
            all.addAll(checkKeys(KeyCheck.Scope.SURVIVORS).survivors());
            if (additions.hasNext()
                    || all.stream().mapToLong(FileChange::rows).sum()
                            > packer.limits().joinedRows()) {
                return null;
            }
            return IcebergSplit.of(table, all.stream().map(FileChange::task).toList(), true, IcebergSplit.NO_TIME);
        }
    }

    private ChangePages open(Step at) {
        CloseableIterable<FileChange> changes =
                at.wave() == Wave.REMOVALS ? diff.removals(at.position()) : diff.additions(at.position());
        return new ChangePages(CloseableIterable.filter(changes, wanted), packer);
    }

    /** Reads all the step's manifests for each page, and keeps the earliest files that are still to come. */
    private Part nextInTimeOrder(EventTime time) throws IOException {
        TreeMap<ManifestPosition, FileTask> earliest = new TreeMap<>();
        long weight = 0;
        ManifestPosition leftOut = null;
        try (CloseableIterable<FileChange> changes =
                CloseableIterable.filter(diff.additions(ManifestPosition.START), wanted)) {
            for (FileChange change : changes) {
                var position = new ManifestPosition(
                        time.earliest((DataFile) change.file()),
                        change.position().manifest(),
                        change.position().entry());
                if (position.compareTo(step.position()) > 0 && (leftOut == null || position.compareTo(leftOut) < 0)) {
                    earliest.put(position, change.task());
                    weight += 1 + change.task().deleteCount();
                }
                while (weight > packer.limits().timeOrderedPageTasks() && earliest.size() > 1) {
                    Map.Entry<ManifestPosition, FileTask> last = earliest.pollLastEntry();
                    weight -= 1 + last.getValue().deleteCount();
                    leftOut = last.getKey();
                }
            }
        }
        List<IcebergSplit> splits = new ArrayList<>();
        earliest.forEach((position, task) -> splits.add(IcebergSplit.of(table, List.of(task), false, position.time())));
        if (leftOut == null) {
            return new Part(splits, false, null);
        }
        step = step.at(Wave.ADDITIONS, earliest.lastKey());
        return new Part(splits, false, step);
    }

    @Override
    public void close() throws IOException {
        if (pages != null) {
            pages.close();
            pages = null;
        }
    }
}
