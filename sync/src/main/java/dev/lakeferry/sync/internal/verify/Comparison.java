package dev.lakeferry.sync.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.table.ExactOptions;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The two snapshots to compare, fixed at the start so that a running sync does not disturb the comparison.
 *
 * @param flags those that picked the target's rows, columns or types; null if none did
 */
@Internal
public record Comparison(
        TableAddress source,
        @Nullable Long sourceSnapshot,
        ReadSpec read,
        TableAccess target,
        long targetSnapshot,
        TableSchema schema,
        @Nullable String flags)
        implements Serializable {

    public static Comparison of(SyncRequest request) throws IOException {
        TableAddress source = request.source();
        TableAccess target = request.target();
        try (TableLoader loader = source.open()) {
            Table iceberg = loader.load();
            try (OpenTable open = target.load()) {
                TargetState state = TargetState.of(open.table());
                Position position = state.position();
                if (position == null) {
                    throw new Refusal(
                            "Cannot verify %s: it records no Iceberg snapshot. Run sync first.".formatted(target));
                }
                Long snapshot = position.snapshotId();
                // The source is loaded again after the position is read, so that it is at least as new.
                iceberg = snapshot != null && iceberg.snapshot(snapshot) == null ? loader.load() : iceberg;
                if (!position.tableUuid().equals(TableLoader.uuid(iceberg))) {
                    throw new Refusal(
                            "Cannot verify %s against %s: it mirrors another table, which was at %s. If the source was made again, run sync with --resync."
                                    .formatted(target, source, position.location()));
                }
                if (snapshot != null && iceberg.snapshot(snapshot) == null) {
                    throw new Refusal(
                            "Cannot verify %s: it records snapshot %s, which has expired in the source. Run sync first, which loads the table anew."
                                    .formatted(target, snapshot));
                }
                SyncDefinition definition = position.definition();
                if (!request.typed().isWhole() && !definition.means(request.typed(), iceberg.schema())) {
                    throw new Refusal(
                            "Cannot verify %s with %s: it was made with %s. Leave the flags out to verify it as it was made, or run sync with them and --resync."
                                    .formatted(target, request.typed().flags(), definition.flags()));
                }
                if (state.foreignColumns() != null) {
                    throw new Refusal("Cannot verify %s: another job has %s, so it no longer equals the source. %s"
                            .formatted(target, state.foreignColumns(), SyncContext.RESYNC));
                }
                ExactOptions.checkReads(target, state.schema().options());
                if (state.hidesRows(open.table())) {
                    throw new Refusal(
                            "Cannot verify %s now: its newest rows stay hidden until their compaction. Try again, or run sync to finish it."
                                    .formatted(target));
                }
                TableSchema schema = state.schema();
                MirroredColumns columns = requireNonNull(MirroredColumns.of(state.ownSchema()));
                var read = new ReadSpec(
                        iceberg.schema(),
                        columns.readFor(schema),
                        definition.filter(iceberg.schema()),
                        columns.time(),
                        ChangeMode.APPENDS,
                        List.of());
                return new Comparison(
                        source,
                        snapshot,
                        read,
                        target,
                        state.latestId(),
                        schema,
                        definition.isWhole() ? null : definition.flags());
            }
        }
    }

    /** The key columns of the source's newest rows, for a search for duplicates. It has no target side. */
    public static Comparison ofKeys(SyncRequest request, Table source, SyncDefinition definition, List<Integer> key) {
        SyncDefinition keys = SyncDefinition.typed(
                        definition.branch(),
                        key.stream().map(source.schema()::findColumnName).toList(),
                        "",
                        List.of(),
                        definition.time(),
                        false)
                .resolve(source.schema());
        var columns = MirroredColumns.of(source, keys);
        RowType type = PaimonColumns.rowType(columns.flinkType());
        TableSchema schema = TableSchema.create(
                0,
                new org.apache.paimon.schema.Schema(
                        type.getFields(), List.of(), type.getFieldNames(), columns.toOptions(), null));
        var read = new ReadSpec(
                source.schema(),
                columns.schema(),
                definition.filter(source.schema()),
                definition.time(),
                ChangeMode.APPENDS,
                List.of());
        Snapshot head = new SnapshotHistory(source, definition.branch()).head();
        return new Comparison(
                request.source(),
                head == null ? null : Long.valueOf(head.snapshotId()),
                read,
                request.target(),
                0,
                schema,
                null);
    }

    /** The target at the compared snapshot, in its latest columns, as a user would read it. */
    FileStoreTable table(OpenTable open) {
        Map<String, String> options = new HashMap<>(schema.options());
        options.put(CoreOptions.SCAN_SNAPSHOT_ID.key(), Long.toString(targetSnapshot));
        return open.withSchema(schema.copy(options)).table();
    }
}
