package dev.lakeferry.source.engine;

import dev.lakeferry.common.Names;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.source.internal.plan.CompactionCheck;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.model.ChangeMode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds snapshots on one branch, and cuts the history between two of them into steps. The planners of {@code
 * IcebergSource} and of sync ask it where the next step ends.
 */
@Internal
public final class SnapshotHistory {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotHistory.class);

    private final Table table;
    private final String branch;

    /**
     * The next move along the history.
     *
     * @param to where the move ends; null is an empty table
     * @param reads false if the move changes no row, or the user chose to skip it
     */
    public record Move(@Nullable Long to, boolean reads) {}

    public SnapshotHistory(Table table, String branch) {
        this.table = table;
        this.branch = branch;
    }

    /** The snapshot with this id, which a read cannot do without; null for null. */
    public static @Nullable Snapshot required(Table table, @Nullable Long id) {
        Snapshot snapshot = id == null ? null : table.snapshot(id);
        if (id != null && snapshot == null) {
            throw new Refusal(
                    "Cannot go on reading %s: snapshot %s has expired, so what changed since is unknown. Start without state to read the whole table again, and keep snapshots for longer than the job may be down."
                            .formatted(table.name(), id));
        }
        return snapshot;
    }

    public @Nullable Snapshot head() {
        SnapshotRef ref = table.refs().get(branch);
        if (ref == null && branch.equals(SnapshotRef.MAIN_BRANCH)) {
            return null;
        }
        return table.snapshot(ref(branch, SnapshotRef::isBranch, "branch").snapshotId());
    }

    /** The snapshot that a point names; for a time, the last one at or before it. Null if the table was empty then. */
    public @Nullable Snapshot at(SnapshotRange.Point point) {
        if (point instanceof SnapshotRange.Id id) {
            Snapshot snapshot = table.snapshot(id.id());
            if (snapshot == null) {
                throw new Refusal(
                        "Cannot find snapshot %s in %s: it has expired, or belongs to another table. Name one that the table has."
                                .formatted(id.id(), table.name()));
            }
            return snapshot;
        }
        if (point instanceof SnapshotRange.Tag tag) {
            return table.snapshot(ref(tag.name(), SnapshotRef::isTag, "tag").snapshotId());
        }
        if (point instanceof SnapshotRange.Time time) {
            return asOf(time.millis());
        }
        List<Snapshot> ancestry = ancestors(head());
        return ancestry.isEmpty()
                ? null
                : ancestry.get(point instanceof SnapshotRange.Latest ? 0 : ancestry.size() - 1);
    }

    /** The snapshot and its ancestors that have not expired, newest first. */
    public List<Snapshot> ancestors(@Nullable Snapshot snapshot) {
        List<Snapshot> ancestry = new ArrayList<>();
        if (snapshot != null) {
            SnapshotUtil.ancestorsOf(snapshot.snapshotId(), table::snapshot).forEach(ancestry::add);
        }
        return ancestry;
    }

    /** The snapshots after {@code from} up to {@code to}, oldest first; null if history does not link the two. */
    public @Nullable List<Snapshot> between(@Nullable Long from, @Nullable Snapshot to) {
        List<Snapshot> path = new ArrayList<>();
        Long id = to == null ? null : Long.valueOf(to.snapshotId());
        while (!Objects.equals(id, from)) {
            Snapshot snapshot = id == null ? null : table.snapshot(id);
            if (snapshot == null) {
                return null;
            }
            path.add(snapshot);
            id = snapshot.parentId();
        }
        Collections.reverse(path);
        return path;
    }

    /**
     * The next move from one snapshot towards a different one. It covers as many snapshots as it may, but stops
     * before a compaction. That is a move of its own, which reads nothing if the compaction changed no row.
     */
    public Move next(@Nullable Long from, @Nullable Snapshot target, ChangeMode mode, SnapshotRange range) {
        required(table, from);
        List<Snapshot> path = between(from, target);
        if (path == null) {
            if (mode == ChangeMode.APPENDS && from != null) {
                throw new Refusal(
                        "Cannot read the appends to %s after snapshot %s: the table was rolled back or replaced, or later snapshots have expired. Read it with changes(env), or start without state."
                                .formatted(table.name(), from));
            }
            return new Move(target == null ? null : target.snapshotId(), true);
        }
        Predicate<Snapshot> read = snapshot -> mode == ChangeMode.APPENDS ? appends(snapshot) : !compacts(snapshot);
        Snapshot first = path.get(0);
        if (!read.test(first)) {
            if (mode == ChangeMode.APPENDS) {
                checkSkippable(first, range);
            }
            boolean reads = mode != ChangeMode.APPENDS && !changesNothing(first);
            if (!reads) {
                LOG.info(
                        "Skipped snapshot {} of {}, of kind '{}': {}.",
                        first.snapshotId(),
                        Secrets.withoutUserInfo(table.name()),
                        first.operation(),
                        range.skipChanges() ? "only appends are read" : "it changed no row");
            }
            return new Move(first.snapshotId(), reads);
        }
        List<Snapshot> run =
                path.stream().takeWhile(read).limit(range.maxSnapshots()).toList();
        return new Move(run.get(run.size() - 1).snapshotId(), true);
    }

    /** As {@link #next}, for a read of all changes that takes any number of snapshots in a step. */
    public Move nextChange(@Nullable Long from, @Nullable Snapshot target) {
        return next(
                from,
                target,
                ChangeMode.UPSERTS,
                new SnapshotRange(null, false, null, branch, Integer.MAX_VALUE, false));
    }

    /**
     * If the snapshot has expired, the next one towards the target, provided that it only appends or changes nothing: what it
     * changed is then known without its parent. Otherwise null.
     */
    @Nullable
    public Snapshot childOfExpired(@Nullable Long id, @Nullable Snapshot target, SnapshotRange range) {
        List<Snapshot> path = id == null || table.snapshot(id) != null ? null : between(id, target);
        Snapshot child = path == null || path.isEmpty() ? null : path.get(0);
        return child != null && (appends(child) || (compacts(child) && range.skipChanges()) || changesNothing(child))
                ? child
                : null;
    }

    public static boolean appends(Snapshot snapshot) {
        return DataOperations.APPEND.equals(snapshot.operation());
    }

    /** Whether this is a compaction, or another rewrite, that is shown to have left every row in place. */
    public boolean changesNothing(Snapshot snapshot) {
        return compacts(snapshot) && CompactionCheck.changedNothing(table, snapshot);
    }

    public static boolean compacts(Snapshot snapshot) {
        return DataOperations.REPLACE.equals(snapshot.operation());
    }

    /** For a snapshot that an appends-only read does not read. */
    public void checkSkippable(Snapshot snapshot, SnapshotRange range) {
        if (!range.skipChanges() && !changesNothing(snapshot)) {
            throw new Refusal(
                    "Cannot read only the appends of %s: snapshot %s is of kind '%s', %s. Read it with changes(env), or call skipOverwritesAndDeletes() to pass over such snapshots."
                            .formatted(
                                    table.name(),
                                    snapshot.snapshotId(),
                                    snapshot.operation(),
                                    compacts(snapshot)
                                            ? "and its row counts do not show that it kept every row"
                                            : "so rows were removed or replaced"));
        }
    }

    private @Nullable Snapshot asOf(long millis) {
        if (branch.equals(SnapshotRef.MAIN_BRANCH)) {
            // The log also knows what was current before a rollback.
            Long logged = SnapshotUtil.nullableSnapshotIdAsOfTime(table, millis);
            if (logged != null) {
                return at(new SnapshotRange.Id(logged));
            }
        }
        List<Snapshot> ancestry = ancestors(head());
        Optional<Snapshot> found = ancestry.stream()
                .filter(snapshot -> snapshot.timestampMillis() <= millis)
                .findFirst();
        if (found.isEmpty()
                && !ancestry.isEmpty()
                && ancestry.get(ancestry.size() - 1).parentId() != null) {
            throw expiredBefore(millis, ancestry.get(ancestry.size() - 1));
        }
        return found.orElse(null);
    }

    public Refusal expiredBefore(long millis, Snapshot oldest) {
        return new Refusal("Cannot read %s at %s: the snapshots before %s have expired. Give that time or a later one."
                .formatted(table.name(), Instant.ofEpochMilli(millis), Instant.ofEpochMilli(oldest.timestampMillis())));
    }

    private SnapshotRef ref(String name, Predicate<SnapshotRef> kind, String word) {
        SnapshotRef ref = table.refs().get(name);
        if (ref == null || !kind.test(ref)) {
            List<String> known = table.refs().keySet().stream()
                    .filter(other -> kind.test(table.refs().get(other)))
                    .toList();
            throw new Refusal("Cannot find %s '%s' in %s.%s"
                    .formatted(word, name, table.name(), known.isEmpty() ? " It has none." : Names.hint(name, known)));
        }
        return ref;
    }
}
