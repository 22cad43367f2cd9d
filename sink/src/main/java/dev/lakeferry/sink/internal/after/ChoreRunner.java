package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.util.EnumMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.FileStoreTable;

/** Does a committable's chores, in the committer, once the table has its files. A failure fails the task, and the restore does them again. */
@Internal
public final class ChoreRunner implements AutoCloseable {
    private final FileStoreTable table;
    private final Map<Chore.Kind, Action> actions = new EnumMap<>(Chore.Kind.class);

    public ChoreRunner(FileStoreTable table) {
        this.table = table;
    }

    public void run(Committable committed) throws Exception {
        for (Chore chore : committed.chores()) {
            action(chore).run(chore, committed.origin().job());
        }
    }

    /** For a committable from restored state, whose chores may be done, wholly or in part. */
    public void replay(Committable restored) throws Exception {
        for (Chore chore : restored.chores()) {
            action(chore).replay(chore, restored.origin().job());
        }
    }

    @Override
    public void close() {
        actions.values().forEach(Action::close);
    }

    private Action action(Chore chore) {
        return actions.computeIfAbsent(chore.kind(), kind -> switch (kind) {
            case MARK_DONE -> new MarkDone(table);
            case REPORT_STATISTICS -> new ReportStatistics(table);
            case TAG_SAVEPOINT -> new TagSavepoints(table);
        });
    }
}
