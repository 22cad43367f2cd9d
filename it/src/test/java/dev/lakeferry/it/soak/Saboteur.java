package dev.lakeferry.it.soak;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.table.data.RowData;

/** A user's map between the connectors. It is slow on one task, so that rows overtake each other, and fails when armed to. */
final class Saboteur extends RichMapFunction<RowData, RowData> {
    private final String folder;

    Saboteur(Path folder) {
        this.folder = folder + "/";
    }

    @Override
    public RowData map(RowData row) throws IOException {
        Faults.of(folder).failIf(Faults.Point.TASK, "A task failed");
        if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
            LockSupport.parkNanos(30_000_000);
        }
        return row;
    }
}
