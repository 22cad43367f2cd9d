package dev.lakeferry.source.internal.rows;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.StringData;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Applies one snapshot's deletes for {@link RowSelector}, to several data files at once, so that each delete file is
 * read once.
 */
final class DeleteApplier {
    private static final Schema POSITIONS =
            new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);

    /** A file, the deletes that apply to it, and the candidate rows, from which the deleted ones are taken out. */
    record Target(FileTask task, List<DeleteRef> deletes, RoaringBitmap rows) {}

    private record Group(List<Integer> ids, String scope) {}

    private final TableFiles files;
    private final EqualityKeys equalityKeys;

    DeleteApplier(TableFiles files, EqualityKeys equalityKeys) {
        this.files = files;
        this.equalityKeys = equalityKeys;
    }

    /** Applies position deletes and deletion vectors, which takes no data file. */
    void applyPositions(List<Target> targets) throws IOException {
        Map<DeleteRef, List<Target>> byDelete = new LinkedHashMap<>();
        for (Target target : targets) {
            for (DeleteRef delete : target.deletes()) {
                if (delete.kind() != DeleteRef.Kind.EQUALITY && !target.rows().isEmpty()) {
                    byDelete.computeIfAbsent(delete, d -> new ArrayList<>()).add(target);
                }
            }
        }
        for (Map.Entry<DeleteRef, List<Target>> entry : byDelete.entrySet()) {
            DeleteRef delete = entry.getKey();
            Map<StringData, RoaringBitmap> dead = new HashMap<>();
            entry.getValue().forEach(target -> dead.put(pathOf(target), new RoaringBitmap()));
            if (delete.kind() == DeleteRef.Kind.VECTOR) {
                files.vector(delete, entry.getValue().get(0).task().file())
                        .forEach(position -> dead.values().forEach(bitmap -> add(bitmap, position)));
            } else {
                files.forEach(
                        delete.file(), POSITIONS, (row, ignored) -> add(dead.get(row.getString(0)), row.getLong(1)));
            }
            entry.getValue().forEach(target -> target.rows().andNot(requireNonNull(dead.get(pathOf(target)))));
        }
    }

    /** Applies equality deletes. Keys beyond what memory holds cost one more pass over the compared columns each. */
    void applyEquality(List<Target> targets) throws IOException {
        Map<Group, Set<StoredFile>> deletes = new LinkedHashMap<>();
        Map<Group, List<Target>> reached = new HashMap<>();
        for (Target target : targets) {
            Set<Group> groups = new HashSet<>();
            for (DeleteRef delete : target.deletes()) {
                if (delete.kind() == DeleteRef.Kind.EQUALITY && !target.rows().isEmpty()) {
                    var group = new Group(delete.equalityIds(), delete.scope());
                    deletes.computeIfAbsent(group, g -> new LinkedHashSet<>()).add(delete.file());
                    groups.add(group);
                }
            }
            groups.forEach(group ->
                    reached.computeIfAbsent(group, g -> new ArrayList<>()).add(target));
        }
        for (Map.Entry<Group, Set<StoredFile>> group : deletes.entrySet()) {
            var pass = new EqualityPass(
                    files.equalityColumns(group.getKey().ids()), requireNonNull(reached.get(group.getKey())));
            for (StoredFile file : group.getValue()) {
                equalityKeys.forEach(files, file, pass.columns, (high, low) -> pass.add(high, low, file.sequence()));
            }
            pass.flush();
        }
    }

    /** Holds, for each deleted key, the newest sequence number that deletes it. That reaches only older files. */
    private final class EqualityPass {
        private final Schema columns;
        private final List<Target> targets;
        private KeyTable newest = new KeyTable();

        EqualityPass(Schema columns, List<Target> targets) {
            this.columns = columns;
            this.targets = targets;
        }

        void add(long high, long low, long sequence) throws IOException {
            if (newest.size() >= KeyTable.CAPACITY) {
                flush();
            }
            newest.raise(high, low, sequence);
        }

        void flush() throws IOException {
            Fingerprint key = EqualityKeys.fingerprint(columns);
            for (Target target : targets) {
                long sequence = target.task().file().sequence();
                var dead = new RoaringBitmap();
                files.forEach(target.task(), columns, TimeMapping.MICROS, target.rows(), (row, position) -> {
                    key.take(row);
                    if (newest.get(key.high(), key.low()) > sequence) {
                        dead.add(position);
                    }
                });
                target.rows().andNot(dead);
            }
            newest = new KeyTable();
        }
    }

    private static StringData pathOf(Target target) {
        return StringData.fromString(target.task().file().path());
    }

    private static void add(@Nullable RoaringBitmap bitmap, long position) {
        if (bitmap != null && position >= 0 && position <= Integer.MAX_VALUE) {
            bitmap.add((int) position);
        }
    }
}
