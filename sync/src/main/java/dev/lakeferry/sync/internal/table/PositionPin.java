package dev.lakeferry.sync.internal.table;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.tag.Tag;
import org.apache.paimon.utils.TagManager;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the target's snapshot with the position from expiring, by a Paimon consumer: Paimon expires no snapshot that one has
 * yet to read. Where options weaken consumers, a tag keeps the position as well.
 */
@Internal
public final class PositionPin {
    private static final String CONSUMER = "lakeferry-sync";
    private static final String TAG = "lakeferry-position-";

    private PositionPin() {}

    /** Pins this snapshot, which need not exist yet, and all later ones. */
    public static void move(FileStoreTable table, long snapshotId) {
        table.consumerManager().resetConsumer(CONSUMER, new Consumer(snapshotId));
    }

    /** 0 if none is pinned. */
    public static long snapshotId(FileStoreTable table) {
        return table.consumerManager()
                .consumer(CONSUMER)
                .map(Consumer::nextSnapshot)
                .orElse(0L);
    }

    /** Pins the snapshot with the position anew, which also restarts the consumer's time. */
    public static void renew(FileStoreTable table, TargetState state) {
        Snapshot recorded = state.recorded();
        if (recorded == null) {
            return;
        }
        move(table, recorded.id());
        tag(table, state);
    }

    /** Lets go of the table for good: removes our consumer and our tags, if it has them. */
    public static void remove(FileStoreTable table) {
        table.consumerManager().deleteConsumer(CONSUMER);
        tagged(table, id -> true).forEach(id -> table.deleteTag(TAG + id));
    }

    /** Whether the table's options let a snapshot expire in spite of a consumer. */
    public static boolean needsTag(TableSchema schema) {
        return lifetime(schema) != null || CoreOptions.fromMap(schema.options()).consumerChangelogOnly();
    }

    /** Tags the snapshot with the position where that is needed, and deletes our other tags. */
    public static void tag(FileStoreTable table, TargetState state) {
        Snapshot recorded = state.recorded();
        if (recorded == null) {
            return;
        }
        boolean tags = needsTag(state.schema());
        if (tags) {
            table.tagManager().createTag(recorded, TAG + recorded.id(), null, List.of(), true);
        }
        tagged(table, id -> id < recorded.id() || !tags).forEach(id -> table.deleteTag(TAG + id));
    }

    /** How long a consumer lasts unless it is renewed; null for ever. */
    public static @Nullable Duration lifetime(TableSchema schema) {
        return CoreOptions.fromMap(schema.options()).consumerExpireTime();
    }

    /** The newest position that a tag keeps. */
    static @Nullable Snapshot tagged(FileStoreTable table) {
        return tagged(table, id -> true)
                .max(Comparator.naturalOrder())
                .flatMap(id -> table.tagManager().get(TAG + id))
                .map(Tag::trimToSnapshot)
                .filter(Position::isIn)
                .orElse(null);
    }

    private static Stream<Long> tagged(FileStoreTable table, LongPredicate wanted) {
        try {
            return table.tagManager().tagPaths(path -> true).stream()
                    .map(path -> path.getName().substring(TagManager.TAG_PREFIX.length()))
                    .filter(name -> name.matches(TAG + "\\d{1,18}"))
                    .map(name -> Long.valueOf(name.substring(TAG.length())))
                    .filter(wanted::test);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
