package dev.lakeferry.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sync.TableOutcome.Kind;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TargetState;
import dev.lakeferry.sync.internal.verify.ComparedTable;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * {@code detach}: catches up, verifies, and only if every table is then equal to a source that has not moved, hands the
 * targets to their owner. A job that follows the same tables may run meanwhile.
 */
final class CutOver {
    private static final int CATCH_UP_ATTEMPTS = 3;

    private final Jobs jobs;
    private final Map<String, SyncRequest> tables = new TreeMap<>();
    // The tables that have dropped out.
    private final Map<String, TableOutcome<VerifyResult>> ended = new TreeMap<>();

    CutOver(Jobs jobs, Map<String, SyncRequest> asked, Map<String, TableOutcome<VerifyResult>> refused) {
        this.jobs = jobs;
        asked.forEach((name, request) ->
                tables.put(name, request.withStart(SyncRequest.Start.GO_ON).withOnce()));
        ended.putAll(refused);
    }

    Map<String, TableOutcome<VerifyResult>> run() throws Exception {
        tables.putAll(passed(EachTable.unlessDetached(tables, CutOver::asStored)));
        Map<String, SyncStatus> before = statuses();
        if (failed()) {
            return givenUp();
        }
        catchUp(before);
        if (failed()) {
            return givenUp();
        }
        Map<String, VerifyResult> verified = passed(jobs.verify(remaining(), ComparedTable.Reader.SOURCE));
        statuses().forEach((name, now) -> {
            String problem = judge(name, requireNonNull(before.get(name)), requireNonNull(verified.get(name)), now);
            if (problem != null) {
                fail(name, problem);
            }
        });
        if (failed()) {
            return givenUp();
        }
        // Also those that have the mark already, since an earlier run may have stopped just after making it.
        tables.forEach((name, request) -> {
            try {
                release(request);
                ended.computeIfAbsent(
                        name, unused -> TableOutcome.done(name, request, requireNonNull(verified.get(name))));
            } catch (IOException | RuntimeException e) {
                fail(
                        name,
                        "Cannot finish detaching %s, so run detach again: %s"
                                .formatted(request.target(), Failures.line(request.hideSecrets(e))));
            }
        });
        return ended;
    }

    /** Where a running job's commit gets in first, ours is refused, and the next attempt has less to do. */
    private void catchUp(Map<String, SyncStatus> first) throws Exception {
        Map<String, SyncStatus> behind = new TreeMap<>(first);
        behind.values().removeIf(SyncStatus::upToDate);
        for (int attempt = 1; !behind.isEmpty(); attempt++) {
            Map<String, SyncRequest> requests = remaining();
            requests.keySet().retainAll(behind.keySet());
            Map<String, String> failures = jobs.catchUp(requests);
            requests.keySet().retainAll(failures.keySet());
            Map<String, SyncStatus> again = new TreeMap<>();
            for (Map.Entry<String, SyncStatus> now :
                    passed(EachTable.unlessDetached(requests, StatusCheck::of)).entrySet()) {
                String name = now.getKey();
                boolean overtaken = !Objects.equals(
                        now.getValue().paimonSnapshot(),
                        requireNonNull(behind.get(name)).paimonSnapshot());
                if (!overtaken || attempt == CATCH_UP_ATTEMPTS) {
                    fail(name, requireNonNull(failures.get(name)));
                } else if (!now.getValue().upToDate()) {
                    again.put(name, now.getValue());
                }
            }
            behind = again;
        }
    }

    /** Why the table must stay attached; null if nothing says so. */
    private @Nullable String judge(String name, SyncStatus before, VerifyResult verified, SyncStatus now) {
        String target = requireNonNull(tables.get(name)).target().toString();
        if (!verified.equal()) {
            return "Cannot detach %s. %s".formatted(target, verified.problem());
        }
        if (now.problem() != null && Objects.equals(before.sourceSnapshot(), now.sourceSnapshot())) {
            return now.problem();
        }
        if (!Objects.equals(before.sourceSnapshot(), now.sourceSnapshot())
                || !Objects.equals(verified.sourceSnapshot(), now.sourceSnapshot())
                || !now.upToDate()) {
            return "Cannot detach %s: its source moved meanwhile%s. Stop the source's writers, and run detach again."
                    .formatted(
                            target,
                            Objects.equals(before.sourceSnapshot(), now.sourceSnapshot())
                                    ? ""
                                    : ", to snapshot " + now.sourceSnapshot());
        }
        return null;
    }

    /** The flags that pick rows and columns need not be repeated. */
    private static SyncRequest asStored(SyncRequest request) throws IOException {
        // After a slip in --to, a new copy would be detached and the real one left as it is.
        if (!request.target().exists()) {
            throw new Refusal("Cannot detach %s: there is no such table. Check --to, or run sync first."
                    .formatted(request.target()));
        }
        if (!request.typed().isWhole()) {
            return request;
        }
        try (OpenTable target = request.target().load()) {
            Position position = TargetState.of(target.table()).position();
            return position == null
                    ? request
                    : request.withTyped(
                            position.definition().withRenames(request.typed().renames()));
        }
    }

    /** The mark comes first, so that a running job does not put the pin and the tags back. */
    private static void release(SyncRequest request) throws IOException {
        if (!Detached.isOn(request)) {
            Detached.mark(request);
        }
        Detached.release(request);
    }

    private Map<String, SyncStatus> statuses() throws Exception {
        return passed(EachTable.unlessDetached(remaining(), StatusCheck::of));
    }

    private <T> Map<String, T> passed(Map<String, TableOutcome<T>> outcomes) {
        outcomes.forEach((name, outcome) -> {
            if (outcome.result() == null) {
                ended.put(name, outcome.withoutResult());
            }
        });
        return EachTable.results(outcomes);
    }

    private Map<String, SyncRequest> remaining() {
        Map<String, SyncRequest> remaining = new TreeMap<>(tables);
        remaining.keySet().removeAll(ended.keySet());
        return remaining;
    }

    private void fail(String name, String message) {
        ended.put(name, TableOutcome.failed(name, requireNonNull(tables.get(name)), message));
    }

    private boolean failed() {
        return ended.values().stream().anyMatch(outcome -> outcome.kind() == Kind.FAILED);
    }

    private Map<String, TableOutcome<VerifyResult>> givenUp() {
        remaining()
                .forEach((name, request) -> ended.put(
                        name,
                        new TableOutcome<>(
                                name,
                                request.target().toString(),
                                Kind.SKIPPED,
                                null,
                                "Not detached, since another table failed.")));
        return ended;
    }
}
