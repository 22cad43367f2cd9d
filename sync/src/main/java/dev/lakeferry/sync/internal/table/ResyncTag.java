package dev.lakeferry.sync.internal.table;

import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.tag.Tag;
import org.jspecify.annotations.Nullable;

/** A resync discards what other writers put into the target, so it first keeps the old snapshot under a Paimon tag. */
@Internal
public final class ResyncTag {
    private ResyncTag() {}

    /** Tags the latest snapshot, and returns the tag's name; null if the table has no snapshot. */
    static @Nullable String create(FileStoreTable table, TargetState state) {
        if (state.latest() == null) {
            return null;
        }
        String name = "lakeferry-before-resync-" + state.latestId();
        keep(table, name, state.latest());
        return name;
    }

    /** Points the tag at this snapshot, since others may have written after it was made. */
    public static void keep(FileStoreTable table, String name, Snapshot snapshot) {
        Optional<Tag> present = table.tagManager().get(name);
        if (present.isEmpty()) {
            table.tagManager().createTag(snapshot, name, null, table.store().createTagCallbacks(table), true);
        } else if (present.get().id() != snapshot.id()) {
            table.tagManager().replaceTag(snapshot, name, null, table.store().createTagCallbacks(table));
        }
    }
}
