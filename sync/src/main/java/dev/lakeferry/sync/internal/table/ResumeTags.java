package dev.lakeferry.sync.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.sink.engine.OpenTable;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.paimon.utils.BranchManager;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a target's resume point from expiring, by tags in the source. One marks the position, and a second the snapshot
 * that the step in flight leads to, so the point is tagged whichever way that step ends.
 */
@Internal
public final class ResumeTags {
    private ResumeTags() {}

    /** Removes this target's tags, and no other's. It commits nothing if there are none. */
    public static void remove(Table source, OpenTable target) {
        keep(source, target, null, null);
    }

    public static void keep(Table source, OpenTable target, @Nullable Long position, @Nullable Long next) {
        String branch = target.table().coreOptions().branch();
        String id = BranchManager.isMainBranch(branch) ? target.id() : target.id() + "/" + branch;
        String name = "lakeferry-"
                + UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).toString().substring(0, 8);
        Map<String, @Nullable Long> wanted = new TreeMap<>();
        wanted.put(name, position);
        wanted.put(name + "-next", next);
        wanted.entrySet().removeIf(tag -> {
            SnapshotRef present = source.refs().get(tag.getKey());
            return Objects.equals(tag.getValue(), present == null ? null : present.snapshotId());
        });
        if (wanted.isEmpty()) {
            return;
        }
        ManageSnapshots change = source.manageSnapshots();
        wanted.forEach((tag, snapshot) -> {
            if (snapshot == null) {
                change.removeTag(tag);
            } else if (source.refs().containsKey(tag)) {
                change.replaceTag(tag, snapshot);
            } else {
                change.createTag(tag, snapshot);
            }
        });
        change.commit();
    }
}
