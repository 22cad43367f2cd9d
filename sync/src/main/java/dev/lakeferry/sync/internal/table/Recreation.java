package dev.lakeferry.sync.internal.table;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code --recreate}: moves a target aside, so that the sync which follows makes a new one under its name.
 */
@Internal
public final class Recreation {
    private static final Logger LOG = LoggerFactory.getLogger(Recreation.class);
    private static final DateTimeFormatter SUFFIX = DateTimeFormatter.ofPattern(
                    "'_before_recreate_'uuuuMMdd_HHmmssSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private Recreation() {}

    /** Refuses a target that may not be replaced, or a new one that could not be made. It writes nothing. */
    public static NewTarget check(SyncRequest request, Table source, TargetState old, int parallelism)
            throws IOException {
        SyncSetup.checkFlags(request);
        SyncSetup.checkReplaceable(request, source, old);
        var next = NewTarget.of(request, source, parallelism);
        request.target().checkCreatable(next.schema());
        return next;
    }

    /** As {@link SyncSetup#prepare}, after the old target is moved aside. */
    public static SyncContext prepare(SyncRequest request, int parallelism) throws IOException {
        String note = moveAside(request, parallelism);
        SyncContext sync = SyncSetup.prepare(request.withStart(SyncRequest.Start.GO_ON), parallelism);
        return note == null ? sync : sync.withSetup(sync.targetId(), note + " " + sync.created(), null);
    }

    /** Returns what the user is told of it; null if there is nothing to move. */
    private static @Nullable String moveAside(SyncRequest request, int parallelism) throws IOException {
        if (!request.target().exists()) {
            return null;
        }
        try (TableLoader loader = request.source().open();
                OpenTable old = request.target().load()) {
            Table source = loader.load();
            TargetState state = TargetState.of(old.table());
            NewTarget next = check(request, source, state, parallelism);
            // A first load that was cut short has left nothing to keep, and a job that retries it must not pile up
            // tables.
            if (state.latest() == null
                    && state.schema()
                            .toSchema()
                            .equals(TableSchema.create(0, next.schema()).toSchema())) {
                return null;
            }
            if (!request.source().fixed()) {
                ResumeTags.remove(source, old);
            }
        }
        TableAccess aside = request.target().moveAside(SUFFIX.format(Instant.now()));
        try (OpenTable old = aside.load()) {
            PositionPin.remove(old.table());
        }
        String note = "The old target is now %s. Drop it when you no longer need it.".formatted(aside);
        LOG.info(note);
        return note;
    }
}
