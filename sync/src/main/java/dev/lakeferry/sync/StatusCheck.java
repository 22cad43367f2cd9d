package dev.lakeferry.sync;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.table.LastFailure;
import dev.lakeferry.sync.internal.table.NewTarget;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.ReloadRule;
import dev.lakeferry.sync.internal.table.SourceLag;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.table.FileStoreTable;

/** Works out a {@link SyncStatus}, with the checks that a sync would make. */
final class StatusCheck {
    private StatusCheck() {}

    /** For a job that has checked its flags, which then count only for a target that has no position yet. */
    static SyncStatus ofRunning(SyncRequest request, TableLoader loader, OpenTable open) {
        return of(request, loader, open, false);
    }

    /** A job notes no failure in a target that it has not found fit, so flags that were given are checked here. */
    static SyncStatus of(SyncRequest request, TableLoader loader, OpenTable open) {
        boolean given = !request.typed().equals(SyncDefinition.whole())
                || !request.layout().equals(SyncRequest.Layout.DEFAULT);
        return of(request, loader, open, given && request.start() == SyncRequest.Start.GO_ON);
    }

    private static SyncStatus of(SyncRequest request, TableLoader loader, OpenTable open, boolean withItsFlags) {
        // In this order, or a running sync could record a snapshot that the source as loaded lacks.
        FileStoreTable table = open.table();
        TargetState target = TargetState.of(table);
        Table source = loader.load();
        Position position = target.position();
        SyncDefinition definition = position == null ? request.typed() : position.definition();
        // Flags that pick rows and columns may be left out, as in detach.
        boolean flagsLeftOut = request.typed().isWhole() && !definition.isWhole();
        var history = new SnapshotHistory(source, definition.branch());
        Snapshot head = null;
        String problem = null;
        try {
            head = history.head();
            open.requireAtomicCommits();
            SyncSetup.check(
                    new SyncRequest(
                            request.source(),
                            request.target(),
                            definition.withRenames(List.of()),
                            SyncRequest.Layout.DEFAULT,
                            SyncRequest.Start.GO_ON,
                            false,
                            request.policy()),
                    source,
                    target);
            if (withItsFlags && position != null) {
                SyncRequest asked =
                        flagsLeftOut ? request.withTyped(request.typed().withFlagsOf(definition)) : request;
                definition = SyncSetup.check(asked, source, target).definition();
            }
        } catch (Refusal | IllegalArgumentException e) {
            problem = e.getMessage();
        }
        Long headId = head == null ? null : head.snapshotId();
        Long at = target.sourceSnapshot();
        String note = null;
        if (position != null && problem == null) {
            note = position.expiredIn(source)
                    ? "The target's snapshot has expired in the source, so sync loads the table anew."
                    : target.whyNotEqual(table);
        }
        boolean current = problem == null
                && note == null
                && Objects.equals(at, headId)
                && ReloadRule.fit(source, definition, table, target);

        String failure =
                LastFailure.read(table).map("The last try failed: "::concat).orElse(null);
        if (failure != null && problem == null) {
            if (current) {
                note = failure;
            } else {
                problem = failure;
            }
        }
        if (flagsLeftOut) {
            // Otherwise "up to date" would read as a claim about the whole table.
            note = "%sThe target was made with %s, and is judged by that. A sync needs the same flags, or --resync."
                    .formatted(note == null ? "" : note + " ", definition.flags());
        }
        SourceLag lag = SourceLag.of(source, history, at, head);
        return new SyncStatus(
                headId,
                position != null,
                at,
                target.latest() == null ? null : Long.valueOf(target.latestId()),
                current,
                lag.snapshots(),
                Duration.ofMillis(lag.millis()),
                target.duplicates(),
                problem,
                note);
    }

    /** Also of a table whose target is yet to be made. */
    static SyncStatus of(SyncRequest request) throws IOException {
        try (TableLoader source = request.source().open()) {
            if (!request.target().exists()) {
                return ofMissing(request, source.load());
            }
            try (OpenTable target = request.target().load()) {
                return of(request, source, target);
            }
        }
    }

    private static SyncStatus ofMissing(SyncRequest request, Table source) {
        var history = new SnapshotHistory(source, request.typed().branch());
        Snapshot head = history.head();
        String problem = null;
        try {
            SyncSetup.checkFlags(request);
            request.target().checkCreatable(NewTarget.of(request, source, 1).schema());
        } catch (Refusal | IllegalArgumentException | IOException e) {
            problem = e.getMessage();
        }
        SourceLag lag = SourceLag.of(source, history, null, head);
        return new SyncStatus(
                head == null ? null : Long.valueOf(head.snapshotId()),
                false,
                null,
                null,
                false,
                lag.snapshots(),
                Duration.ofMillis(lag.millis()),
                0,
                problem,
                null);
    }
}
