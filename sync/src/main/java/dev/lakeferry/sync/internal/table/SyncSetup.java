package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the target of a run, or checks that the one that exists may be written. */
@Internal
public final class SyncSetup {
    private static final Logger LOG = LoggerFactory.getLogger(SyncSetup.class);

    private final SyncRequest request;
    private final Table source;

    private SyncSetup(SyncRequest request, Table source) {
        this.request = request;
        this.source = source;
    }

    public static SyncContext prepare(SyncRequest request, int parallelism) throws IOException {
        return prepare(request, parallelism, null);
    }

    /** In a take-over, the caller has checked whose rows the target holds. */
    public static SyncContext prepare(SyncRequest request, int parallelism, @Nullable TakeOverSplits takeOver)
            throws IOException {
        checkFlags(request);
        try (TableLoader loader = request.source().open()) {
            var setup = new SyncSetup(request, loader.load());
            new SnapshotHistory(setup.source, request.typed().branch()).head();
            String created = request.target().exists() ? null : setup.create(parallelism);
            try (OpenTable target = request.target().load()) {
                target.requireWritable();
                TargetState state = TargetState.of(target.table());
                // The source is loaded again after the position is read, so that it is at least as new.
                Position position = state.position();
                Table source = position != null && position.expiredIn(setup.source) ? loader.load() : setup.source;
                SyncContext sync = new SyncSetup(request, source).check(state, takeOver);
                LOG.info(
                        "{} records Iceberg snapshot {} of {}, in Paimon snapshot {}.",
                        request.target(),
                        state.sourceSnapshot(),
                        request.source(),
                        state.latestId());
                return sync.withSetup(
                        target.id(), created, request.resync() ? ResyncTag.create(target.table(), state) : null);
            }
        }
    }

    /** Makes the checks of a run's start on a target that exists, and writes nothing. */
    public static SyncContext check(SyncRequest request, Table source, TargetState state) {
        return new SyncSetup(request, source).check(state, null);
    }

    /** Refuses flags that no target could serve. */
    public static void checkFlags(SyncRequest request) {
        if (request.policy().keepTag() && request.source().fixed()) {
            throw new Refusal(
                    "Cannot use --keep-tag with a metadata file, which nothing can be committed to. Give the table's folder or catalog.");
        }
        if (request.layout().options().containsKey(CoreOptions.BRANCH.key())) {
            throw new Refusal(
                    "Cannot choose a branch of %s with --to-option. Name it in a catalog, as --to 'database.table$branch_%s'."
                            .formatted(
                                    request.target(), request.layout().options().get(CoreOptions.BRANCH.key())));
        }
        ExactOptions.check(request.target(), request.layout().options());
    }

    /** Refuses to replace a target that is not a copy of this source. */
    static void checkReplaceable(SyncRequest request, Table source, TargetState state) {
        Detached.refuse(request.target(), state.schema());
        new SyncSetup(request.withStart(SyncRequest.Start.RESYNC), source)
                .checkOwner(state, MirroredColumns.of(state.ownSchema()));
    }

    /** Returns what the user is told of it. */
    private String create(int parallelism) throws IOException {
        var target = NewTarget.of(request, source, parallelism);
        String note = "Created %s with %s.%s"
                .formatted(
                        request.target(),
                        target.describe(),
                        target.leftBehind().isEmpty()
                                ? ""
                                : " Left behind: %s.".formatted(String.join("; ", target.leftBehind())));
        request.target().create(target.schema());
        LOG.info(note);
        return note;
    }

    private SyncContext check(TargetState state, @Nullable TakeOverSplits takeOver) {
        Detached.refuse(request.target(), state.schema());
        TableSchema schema = state.ownSchema();
        checkOptions(state.schema());
        Position position = state.position();
        MirroredColumns stored = MirroredColumns.of(schema);
        if (takeOver == null || position != null) {
            checkOwner(state, stored);
        }

        boolean goesOn = position != null && position.tableUuid().equals(TableLoader.uuid(source));
        SyncDefinition definition;
        if (position != null && goesOn && !request.resync()) {
            if (!position.definition().means(request.typed(), source.schema())) {
                throw new Refusal(
                        "Cannot go on writing %s: it was made with %s, and this run has %s. Repeat the first, or add --resync to load it anew."
                                .formatted(
                                        request.target(),
                                        position.definition().flags(),
                                        request.typed().flags()));
            }
            definition = position.definition();
        } else {
            definition = request.typed().withRenames(List.of()).resolve(source.schema());
        }
        List<Rename> renamed =
                position != null && goesOn ? position.definition().renames() : List.of();
        definition =
                definition.withRenames(Rename.merge(renamed, request.typed().renames(), source.schema()));
        definition = definition.withDerived(derived(stored, schema, definition));
        MirroredColumns columns = stored;
        if (columns == null) {
            columns = MirroredColumns.of(source, definition);
            TargetSchema.checkFit(request.target(), columns, schema);
        }
        List<Integer> key = columns.tableUuid().equals(TableLoader.uuid(source))
                ? columns.sourceIdsOf(schema.primaryKeys())
                : sameNames(columns, columns.sourceIdsOf(schema.primaryKeys()), definition);
        checkKey(schema, key, definition);
        checkPartitions(schema, key, definition);
        // A key that is not the source's own stays whatever its identifier fields become.
        boolean named = !request.typed().key().isEmpty()
                || ((position != null && goesOn)
                        ? !position.definition().key().isEmpty()
                        : !source.schema().identifierFieldIds().equals(Set.copyOf(key)));
        if (named && definition.key().isEmpty()) {
            // A dropped key column has no name in the source, and is refused below.
            Schema names = source.schema();
            definition = definition.withKey(
                    key.stream()
                            .map(id -> Objects.toString(names.findColumnName(id), ""))
                            .toList(),
                    key);
        }
        var sync = new SyncContext(
                request,
                SyncContext.newRun(),
                TableLoader.uuid(source),
                state.id(),
                "",
                definition,
                key,
                RowRouter.mode(state.schema()),
                takeOver,
                null,
                null);
        sync.checkTarget(state);
        sync.checkSource(source, state);
        var unused = TargetSchema.repairs(state);
        return sync;
    }

    /** The target's derived columns, in terms of the source as it is now. */
    private List<DerivedColumn> derived(
            @Nullable MirroredColumns stored, TableSchema schema, SyncDefinition definition) {
        if (stored == null) {
            Schema output = definition.output(source.schema());
            return PartitionBy.of(request.layout().partitionBy(), source, output, List.of()).derived().stream()
                    .filter(column -> schema.partitionKeys().contains(column.name()))
                    .toList();
        }
        return stored.tableUuid().equals(TableLoader.uuid(source))
                ? stored.derived()
                : stored.derived().stream()
                        .map(column -> new DerivedColumn(
                                column.name(),
                                column.unit(),
                                sameNames(stored, List.of(column.sourceId()), definition)
                                        .get(0)))
                        .toList();
    }

    /** The ids that a source which was made again has for these columns of the old one. */
    private List<Integer> sameNames(MirroredColumns old, List<Integer> ids, SyncDefinition definition) {
        return ids.isEmpty()
                ? ids
                : new Columns(definition.output(source.schema()), false)
                        .key(ids.stream().map(old.schema()::findColumnName).toList());
    }

    /** A command still works after the source renames a column that it names, since the target's own are then not in doubt. */
    private void checkPartitions(TableSchema schema, List<Integer> key, SyncDefinition definition) {
        List<String> typed = request.layout().partitionBy();
        if (typed.isEmpty()) {
            return;
        }
        PartitionBy asked;
        try {
            asked = PartitionBy.of(typed, source, definition.output(source.schema()), key);
        } catch (IllegalArgumentException noSuchColumn) {
            if (typed.stream()
                    .map(text -> text.replaceFirst("(?s)=.*", "").strip())
                    .toList()
                    .equals(schema.partitionKeys())) {
                return;
            }
            throw noSuchColumn;
        }
        if (!asked.derived().equals(definition.derived())
                || !asked.names()
                        .toString()
                        .equalsIgnoreCase(schema.partitionKeys().toString())) {
            throw new Refusal(
                    "Cannot write %s with --partition-by %s: it exists with %s, and Paimon cannot change partitions. Leave the flag out, or add --recreate."
                            .formatted(
                                    request.target(), String.join(",", typed), NewTarget.describe(schema.toSchema())));
        }
    }

    /** Not even a resync replaces rows that are not a copy of this source. */
    private void checkOwner(TargetState state, @Nullable MirroredColumns stored) {
        Position position = state.position();
        String uuid = TableLoader.uuid(source);
        if (position != null) {
            if (!position.tableUuid().equals(uuid)
                    && !position.name().equals(request.source().toString())
                    && !position.location().equals(Secrets.withoutUserInfo(source.location()))) {
                throw new Refusal("Cannot mirror %s into %s: that mirrors another table, %s. Choose another target."
                        .formatted(request.source(), request.target(), position.location()));
            }
        } else if (state.holdsRows()) {
            if (stored == null || !stored.tableUuid().equals(uuid)) {
                throw new Refusal(
                        "Cannot mirror into %s: it holds other data. Choose a new or empty target, or use --take-over if the stock connectors filled it."
                                .formatted(request.target()));
            }
            if (!request.resync()) {
                throw new Refusal("Cannot go on writing %s: it holds rows, but no snapshot that records a position. %s"
                        .formatted(request.target(), SyncContext.RESYNC));
            }
        }
    }

    private void checkKey(TableSchema schema, List<Integer> key, SyncDefinition definition) {
        List<String> asked = request.typed().key();
        boolean differs = request.layout().noKey()
                ? !key.isEmpty()
                : !asked.isEmpty()
                        && !Set.copyOf(key)
                                .equals(Set.copyOf(
                                        asked.equals(definition.key())
                                                ? definition.idsOf(asked)
                                                : new Columns(source.schema(), false).key(asked)));
        if (differs) {
            throw new Refusal(
                    "Cannot write %s with %s: it exists with %s, and Paimon cannot change a key. Leave the flag out, or add --recreate."
                            .formatted(
                                    request.target(),
                                    request.layout().noKey() ? "--no-key" : "--key " + String.join(",", asked),
                                    key.isEmpty() ? "no key" : "the key " + schema.primaryKeys()));
        }
    }

    private void checkOptions(TableSchema schema) {
        request.layout().options().forEach((key, value) -> {
            String present = schema.options().get(key);
            if (!value.equalsIgnoreCase(present) && !key.equals("partition") && !key.equals("primary-key")) {
                throw new Refusal(
                        "Cannot set %s=%s on %s: it exists with %s, and --to-option applies only to a new table. Leave the option out, or alter the table with Paimon's tools."
                                .formatted(key, value, request.target(), present == null ? "the default" : present));
            }
        });
    }
}
