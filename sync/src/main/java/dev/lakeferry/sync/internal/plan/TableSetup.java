package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.Recreation;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;

/** Creates or checks a target from inside a running job: for a table that was found, has failed, or was replaced. */
final class TableSetup {
    private TableSetup() {}

    static SyncContext prepare(SyncRequest request, String run, int channels) throws IOException {
        SyncRequest now = request.start() != SyncRequest.Start.GO_ON && startedBy(run, request)
                ? request.withStart(SyncRequest.Start.GO_ON)
                : request;
        SyncContext sync = now.start() == SyncRequest.Start.RECREATE
                ? Recreation.prepare(now, channels)
                : SyncSetup.prepare(now, channels);
        if (sync.created() != null) {
            FailureClassifier.notice(run, sync.created());
        }
        if (sync.resyncTag() != null) {
            FailureClassifier.notice(
                    run,
                    "The old rows of %s are kept under the Paimon tag %s."
                            .formatted(request.target(), sync.resyncTag()));
        }
        return sync.withRun(run);
    }

    /** False also if the target cannot be read. */
    static boolean isDetached(SyncRequest request) {
        try {
            return Detached.isOn(request);
        } catch (IOException | RuntimeException unreadable) {
            return false;
        }
    }

    /** A job that restarts must not resync or recreate a table for a second time. */
    private static boolean startedBy(String run, SyncRequest request) throws IOException {
        if (!request.target().exists()) {
            return false;
        }
        try (OpenTable target = request.target().load()) {
            Position position = TargetState.of(target.table()).position();
            return position != null && position.run().equals(run);
        }
    }
}
