package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.source.engine.SnapshotFiles.Listed;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.PlanLimits;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * Makes some files of the target equal to a list of source files, a batch at a time. A group stays if all of its sources are in
 * the list. Every other file is dropped, and the sources that no group holds are written, the small ones in packs.
 */
@Internal
public final class GroupPlan implements Closeable {
    /** Smaller source files are packed with others of their partition. */
    static final long SMALL_FILE = 1 << 20;

    static final long PACK_BYTES = 16 << 20;
    static final int PACK_FILES = 1_000;

    private static final int MOST_WAITING = 20_000;
    private static final int BATCH_GROUPS = 64;
    private static final int BATCH_DROPS = 5_000;

    /**
     * The work of one split.
     *
     * @param tasks the files of all groups, in their order
     */
    public record Batch(List<FileTask> tasks, List<GroupTask> groups, List<TargetFile> dropped) {}

    private record Ready(List<Listed> files, @Nullable FileGroup old) {}

    /** A group, and those of its sources that the list has had so far. */
    private record Match(FileGroup group, List<@Nullable Listed> found) {}

    private record Slot(Match match, int index, @Nullable Slot twin) {}

    private final CloseableIterable<Listed> list;
    private final Iterator<Listed> files;
    private final TargetPartitions partitions;
    private final Set<String> withVectors;
    private final Map<UUID, Slot> slots = new HashMap<>();
    private final Map<Label, Match> open = new LinkedHashMap<>();
    private final Map<Long, List<Listed>> packs = new LinkedHashMap<>();
    private final Deque<Ready> ready = new ArrayDeque<>();
    private final Deque<TargetFile> dropped;
    private int waiting;
    private long keptBytes;

    GroupPlan(
            CloseableIterable<Listed> list, TargetFiles present, Set<String> withVectors, TargetPartitions partitions) {
        this.list = list;
        this.files = list.iterator();
        this.partitions = partitions;
        this.withVectors = withVectors;
        this.dropped = new ArrayDeque<>(present.unlabelled());
        for (FileGroup group : present.groups()) {
            List<UUID> ids = group.sourceIds().toList();
            var match = new Match(group, new ArrayList<>(Collections.nCopies(ids.size(), null)));
            open.put(group.label(), match);
            for (int i = 0; i < ids.size(); i++) {
                // A file that a snapshot lists twice counts twice.
                slots.put(ids.get(i), new Slot(match, i, slots.get(ids.get(i))));
            }
        }
    }

    /** Also writes these files as one group, whatever their sizes. */
    void addPack(List<Listed> pack) {
        ready.add(new Ready(pack, null));
    }

    /** The bytes of the source files so far whose groups stay with no reader's look. */
    public long keptBytes() {
        return keptBytes;
    }

    /** Null at the end. Tests shrink the limits, so that small tables have many batches. */
    public @Nullable Batch next(PlanLimits limits) {
        var batch = new Batch(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        long bytes = 0;
        while (bytes < PACK_BYTES / 2
                && batch.groups().size() < Math.min(BATCH_GROUPS, limits.pageTasks())
                && batch.tasks().size() < PACK_FILES
                && fill()) {
            Ready group = ready.remove();
            Listed first = group.files().get(0);
            group.files().forEach(file -> batch.tasks().add(file.task()));
            var sources = new SourceList(group.files().stream()
                    .map(file ->
                            new SourceList.Source(file.id(), file.task().file().rows()))
                    .toList());
            batch.groups().add(new GroupTask(first.partitionId(), partitions.of(first), sources, group.old()));
            bytes += bytes(group.files());
        }
        while (batch.dropped().size() < BATCH_DROPS && !dropped.isEmpty()) {
            batch.dropped().add(dropped.remove());
        }
        return batch.groups().isEmpty() && batch.dropped().isEmpty() ? null : batch;
    }

    /** Reads on until a group is ready; false if none is left. */
    private boolean fill() {
        while (ready.isEmpty() && files.hasNext()) {
            accept(files.next());
        }
        if (ready.isEmpty()) {
            for (Match broken : open.values()) {
                dropped.addAll(broken.group().files());
                broken.found().stream().filter(Objects::nonNull).forEach(this::write);
            }
            open.clear();
            closePacks();
        }
        return !ready.isEmpty();
    }

    private void accept(Listed file) {
        Slot slot = slots.remove(file.id());
        if (slot == null) {
            write(file);
            return;
        }
        if (slot.twin() != null) {
            slots.put(file.id(), slot.twin());
        }
        Match match = slot.match();
        match.found().set(slot.index(), file);
        if (!match.found().contains(null)) {
            open.remove(match.group().label());
            List<Listed> sources = List.copyOf(match.found());
            if (neverHadDeletes(match.group())
                    && sources.stream()
                            .allMatch(source -> source.task().liveUnder().isEmpty())) {
                keptBytes += bytes(sources);
            } else {
                ready.add(new Ready(sources, match.group()));
            }
        }
    }

    private boolean neverHadDeletes(FileGroup group) {
        return group.label().live() == 0
                && group.files().stream().map(TargetFile::name).noneMatch(withVectors::contains);
    }

    private void write(Listed file) {
        if (file.task().file().bytes() >= SMALL_FILE) {
            addPack(List.of(file));
            return;
        }
        List<Listed> pack = packs.computeIfAbsent(file.partitionId(), id -> new ArrayList<>());
        pack.add(file);
        waiting++;
        if (pack.size() == PACK_FILES || bytes(pack) >= PACK_BYTES) {
            packs.remove(file.partitionId());
            waiting -= pack.size();
            addPack(pack);
        } else if (waiting > MOST_WAITING) {
            closePacks();
        }
    }

    private void closePacks() {
        packs.values().forEach(this::addPack);
        packs.clear();
        waiting = 0;
    }

    private static long bytes(List<Listed> files) {
        return files.stream().mapToLong(file -> file.task().file().bytes()).sum();
    }

    @Override
    public void close() throws IOException {
        list.close();
    }
}
