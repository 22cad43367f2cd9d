package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/** The mark of a target that was cut over and is its owner's now. It is a table option, so it needs no snapshot. */
@Internal
public final class Detached {
    /** Its value is the time of the cut-over. */
    public static final String OPTION = "lakeferry.detached";

    /** The source as the cut-over named it. The position has that too, but expires under the owner's commits. */
    private static final String SOURCE = "lakeferry.detached-from";

    private Detached() {}

    public static boolean isOn(TableSchema target) {
        return target.options().containsKey(OPTION);
    }

    /** Whether the target exists, and was cut over from this source. To any other source it is just a table that is taken. */
    public static boolean isOn(SyncRequest request) throws IOException {
        if (!request.target().exists()) {
            return false;
        }
        try (OpenTable open = request.target().load()) {
            TableSchema target = open.table().schema();
            return isOn(target) && (request.source().toString().equals(source(target)) || mirrors(target, request));
        }
    }

    /** Null unless the target has the mark. */
    public static @Nullable String source(TableSchema target) {
        return isOn(target) ? target.options().get(SOURCE) : null;
    }

    public static void mark(SyncRequest request) throws IOException {
        request.target()
                .alter(List.of(
                        SchemaChange.setOption(
                                OPTION,
                                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString()),
                        SchemaChange.setOption(SOURCE, request.source().toString())));
    }

    /** Removes what sync keeps in the two tables. */
    public static void release(SyncRequest request) throws IOException {
        try (OpenTable target = request.target().load();
                TableLoader source = request.source().open()) {
            PositionPin.remove(target.table());
            LastFailure.clear(target.table());
            if (!request.source().fixed()) {
                ResumeTags.remove(source.load(), target);
            }
        }
    }

    private static boolean mirrors(TableSchema target, SyncRequest request) {
        MirroredColumns columns = MirroredColumns.of(target);
        try (TableLoader source = request.source().open()) {
            return columns != null && columns.tableUuid().equals(TableLoader.uuid(source.load()));
        }
    }

    /** Refuses to write a detached target, whatever the flags. */
    public static void refuse(TableAccess name, TableSchema target) {
        if (isOn(target)) {
            throw new Refusal(
                    "Cannot write %s: it was detached at %s from %s, and is its owner's now. Sync into another target."
                            .formatted(name, target.options().get(OPTION), source(target)));
        }
    }
}
