package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;

/** The mark of a target that was cut over and is its owner's now. It is a table option, so it needs no snapshot. */
@Internal
public final class Detached {
    /** Its value is the time of the cut-over. */
    public static final String OPTION = "lakeferry.detached";

    private Detached() {}

    public static boolean isOn(TableSchema target) {
        return target.options().containsKey(OPTION);
    }

    /** Whether the target exists, and has the mark. */
    public static boolean isOn(TableAccess target) throws IOException {
        if (!target.exists()) {
            return false;
        }
        try (OpenTable open = target.load()) {
            return isOn(open.table().schema());
        }
    }

    public static void mark(TableAccess target) throws IOException {
        target.alter(List.of(SchemaChange.setOption(
                OPTION, Instant.now().truncatedTo(ChronoUnit.SECONDS).toString())));
    }

    /** Refuses to write a detached target, whatever the flags. */
    public static void refuse(TableAccess name, TableSchema target) {
        if (isOn(target)) {
            throw new Refusal(
                    "Cannot write %s: it was detached at %s, and is its owner's now. Sync into another target."
                            .formatted(name, target.options().get(OPTION)));
        }
    }
}
