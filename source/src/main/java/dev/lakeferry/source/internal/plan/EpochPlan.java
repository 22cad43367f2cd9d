package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.plan.Epoch.Wave;
import dev.lakeferry.source.internal.spec.EventTime;
import dev.lakeferry.source.internal.spec.Form;
import dev.lakeferry.source.internal.spec.Packing;
import dev.lakeferry.source.internal.spec.ReadSpec;
import dev.lakeferry.source.internal.split.FileTask;
import dev.lakeferry.source.internal.split.IcebergSplit;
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

/** Plans one epoch, a page at a time. After a failure, make a new one from the last epoch that a step returned. */
@Internal
public final class EpochPlan implements Closeable {

    /**
     * A page of splits.
     *
     * @param startsWave whether a key in these splits may also be in splits planned earlier
     * @param rest null when the epoch is planned to its end
     */
    public record Step(
            List<IcebergSplit> splits,
            boolean startsWave,
            @Nullable Epoch rest) {}

    private final Table table;
    private final ReadSpec read;
    private final @Nullable EventTime eventTime;
    private final Packer packer;
    private final SnapshotDiff diff;
    private final Predicate<Change> wanted;
    private final DeleteManifests cache;
    private KeyCheck.@Nullable Result keys;
    private Epoch epoch;
    private @Nullable ChangePages pages;

    public EpochPlan(Table table, ReadSpec read, Packing packing, int parallelism, DeleteManifests cache, Epoch epoch) {
        this.table = table;
        this.read = read;
        this.eventTime = packing.eventTime();
        this.packer = new Packer(table, packing, parallelism);
        this.cache = cache;
        this.epoch = epoch;
        this.keys = packing.trustKey() ? KeyCheck.Result.NOTHING : null;
        Snapshot to = History.required(table, epoch.to());
        this.diff = new SnapshotDiff(table, read, cache, History.required(table, epoch.from()), to, eventTime != null);
        if (epoch.kind() == Epoch.Kind.OWN_FILES) {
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
    public KeyCheck.Result checkKeys(KeyCheck.Scope scope) throws IOException {
        if (keys == null) {
            Snapshot from = History.required(table, epoch.from());
            keys = from == null || read.form() != Form.UPSERTS
                    ? KeyCheck.Result.NOTHING
                    : new KeyCheck(table, read, packer, cache)
                            .run(diff, from, History.required(table, epoch.to()), scope);
        }
        return keys;
    }

    public Step next() throws IOException {
        boolean startsWave = epoch.place().equals(Place.START);
        if (eventTime != null) {
            return nextInTimeOrder(eventTime);
        }
        ChangePages current = pages == null ? open(epoch) : pages;
        pages = current;
        List<Change> page = current.next();
        if (current.hasNext()) {
            epoch = epoch.at(epoch.wave(), page.get(page.size() - 1).place());
            return new Step(packer.pack(page), startsWave, epoch);
        }
        close();
        if (epoch.wave() == Wave.ADDITIONS) {
            List<Change> last = new ArrayList<>(page);
            last.addAll(checkKeys(KeyCheck.Scope.SURVIVORS).survivors());
            return new Step(packer.pack(last), startsWave, null);
        }
        epoch = epoch.at(Wave.ADDITIONS, Place.START);
        if (page.isEmpty()) {
            return next();
        }
        IcebergSplit joined = startsWave && read.form() == Form.UPSERTS ? joined(page) : null;
        return joined == null ? new Step(packer.pack(page), startsWave, epoch) : new Step(List.of(joined), true, null);
    }

    /** The whole epoch as one split, if its keys fit a reader's memory. Then a key has one record, and one wave does. */
    private @Nullable IcebergSplit joined(List<Change> removals) throws IOException {
        try (ChangePages additions = open(epoch)) {
            List<Change> all = new ArrayList<>(removals);
            all.addAll(additions.next());
            all.addAll(checkKeys(KeyCheck.Scope.SURVIVORS).survivors());
            if (additions.hasNext()
                    || all.stream().mapToLong(Change::rows).sum()
                            > packer.budget().joinedRows()) {
                return null;
            }
            return IcebergSplit.of(table, all.stream().map(Change::task).toList(), true, IcebergSplit.NO_TIME);
        }
    }

    private ChangePages open(Epoch at) {
        CloseableIterable<Change> changes =
                at.wave() == Wave.REMOVALS ? diff.removals(at.place()) : diff.additions(at.place());
        return new ChangePages(CloseableIterable.filter(changes, wanted), packer);
    }

    /** Reads all the epoch's manifests for each page, and keeps the earliest files that are still to come. */
    private Step nextInTimeOrder(EventTime time) throws IOException {
        TreeMap<Place, FileTask> earliest = new TreeMap<>();
        long weight = 0;
        Place leftOut = null;
        try (CloseableIterable<Change> changes = CloseableIterable.filter(diff.additions(Place.START), wanted)) {
            for (Change change : changes) {
                var place = new Place(
                        time.earliest((DataFile) change.file()),
                        change.place().manifest(),
                        change.place().entry());
                if (place.compareTo(epoch.place()) > 0 && (leftOut == null || place.compareTo(leftOut) < 0)) {
                    earliest.put(place, change.task());
                    weight += 1 + change.task().deleteCount();
                }
                while (weight > packer.budget().timedPage() && earliest.size() > 1) {
                    Map.Entry<Place, FileTask> last = earliest.pollLastEntry();
                    weight -= 1 + last.getValue().deleteCount();
                    leftOut = last.getKey();
                }
            }
        }
        List<IcebergSplit> splits = new ArrayList<>();
        earliest.forEach((place, task) -> splits.add(IcebergSplit.of(table, List.of(task), false, place.time())));
        if (leftOut == null) {
            return new Step(splits, false, null);
        }
        epoch = epoch.at(Wave.ADDITIONS, earliest.lastKey());
        return new Step(splits, false, epoch);
    }

    @Override
    public void close() throws IOException {
        if (pages != null) {
            pages.close();
            pages = null;
        }
    }
}
