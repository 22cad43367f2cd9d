package dev.lakeferry.sink.internal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.Names;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.PostponedFiles;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.after.ChorePlanner;
import dev.lakeferry.sink.internal.commit.RestoreGate;
import dev.lakeferry.sink.internal.row.PaimonTypes;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A sink's settings, checked against the table when the job is built. It travels in the job graph, never in state.
 *
 * @param schema with the job's own options. All tasks write by it, even if the table is altered before they start
 * @param startSnapshot the table's latest then, or 0
 */
@Internal
public record SinkPlan(SinkSettings settings, RowType rowType, TableSchema schema, String tableId, long startSnapshot)
        implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(SinkPlan.class);

    /** Creates the table if that was asked for, and refuses what the sink cannot honour. */
    static SinkPlan resolve(SinkSettings settings, RowType rowType, boolean checkpointed) throws IOException {
        TableAccess access = settings.table();
        SinkSettings.Keys keys = settings.create();
        if (keys != null && !access.exists()) {
            create(settings, keys, rowType);
        }
        try (OpenTable open = access.load()) {
            TableSchema stored = open.table().schema();
            if (keys != null
                    && !(keys.primary().equals(stored.primaryKeys())
                            && keys.partition().equals(stored.partitionKeys()))) {
                throw new IllegalArgumentException(
                        "Cannot write %s with primary key %s and partitions %s: it exists with %s and %s. Use those, or another table."
                                .formatted(
                                        access,
                                        keys.primary(),
                                        keys.partition(),
                                        stored.primaryKeys(),
                                        stored.partitionKeys()));
            }
            TableSchema schema = withJobOptions(settings, open.table());
            TableSupport.check(access.toString(), schema.toSchema());
            PaimonColumns.requireReadable(access.toString(), schema.toSchema());
            open.requireAtomicCommits();
            requireWholeOverwrite(settings, schema);
            new ChorePlanner(open.table().copy(schema), checkpointed, System::currentTimeMillis).check();
            TableNotes.log(access.toString(), stored, schema);
            Long latest = open.table().snapshotManager().latestSnapshotId();
            return new SinkPlan(settings, rowType, schema, open.id(), latest == null ? 0 : latest);
        }
    }

    /** The last part of the folder or of the name, which moving the warehouse does not change. */
    String tableName() {
        String name = settings.table().toString();
        return name.substring(name.lastIndexOf(name.contains("/") ? '/' : '.') + 1);
    }

    CoreOptions options() {
        return CoreOptions.fromMap(schema.options());
    }

    WriteMode mode() {
        return settings.overwrite() == null ? WriteMode.MERGE : WriteMode.OVERWRITE;
    }

    /** A batch job writes real buckets of a postponed table, unless older rows wait that would later win over its own. */
    Placement placement(boolean batch, int writers) {
        if (RowRouter.mode(schema) != BucketMode.POSTPONE_MODE) {
            return Placement.of(schema);
        }
        try (OpenTable open = open()) {
            PostponedFiles waiting =
                    mode() == WriteMode.MERGE ? PostponedFiles.of(open.table()) : new PostponedFiles(false, false);
            if (waiting.foreign()) {
                LOG.warn(
                        "{} has postponed files of another job. Compact them before this job writes, or run the next compaction at parallelism 1, or their rows may win over newer ones.",
                        settings.table());
            }
            if (!batch || !options().postponeBatchWriteFixedBucket()) {
                return Placement.of(schema);
            }
            if (waiting.any()) {
                LOG.warn(
                        "{} has postponed files, so this job's rows are postponed behind them. They show after the next compaction.",
                        settings.table());
                return Placement.of(schema);
            }
            return Placement.counted(open.table(), writers);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /** The same in every task and attempt of one job, and different for each submission. */
    String commitUser(JobInfo job) {
        String prefix = schema.options().get(CoreOptions.COMMIT_USER_PREFIX.key());
        UUID run = UUID.nameUUIDFromBytes((settings.seed() + job.getJobId()).getBytes(UTF_8));
        return prefix == null ? run.toString() : prefix + "_" + run;
    }

    /** Opens the table for a task, which closes it. */
    OpenTable open() throws IOException {
        OpenTable open = settings.table().load();
        if (!open.id().equals(tableId)) {
            open.close();
            throw new Refusal(
                    "Cannot write %s: it was dropped and made again while this job ran. Start the job without its state."
                            .formatted(settings.table()));
        }
        return open.withSchema(schema);
    }

    RestoreGate gate(OpenTable open, JobInfo job) {
        return new RestoreGate(open.table(), commitUser(job), startSnapshot);
    }

    /** Names the table and hides its secrets. A refusal is ours: it is logged, and passes as it is. */
    IOException failure(String action, Exception cause) {
        if (cause instanceof Refusal refusal) {
            LOG.warn("Refused to {} {}. {}", action, settings.table(), refusal.getMessage());
            throw refusal;
        }
        return settings.table().failure(action, cause);
    }

    private static void create(SinkSettings settings, SinkSettings.Keys keys, RowType rowType) throws IOException {
        requireAll(Stream.concat(keys.primary().stream(), keys.partition().stream()), rowType.getFieldNames(), "key");
        Map<String, String> options = new HashMap<>(settings.options());
        options.values().removeIf(String::isEmpty);
        var schema =
                new Schema(PaimonTypes.rowType(rowType).getFields(), keys.partition(), keys.primary(), options, "");
        PaimonColumns.check(settings.table().toString(), schema);
        try {
            settings.table().create(schema);
        } catch (IOException e) {
            // Another job may have made it first.
            if (!settings.table().exists()) {
                throw e;
            }
        }
    }

    private static TableSchema withJobOptions(SinkSettings settings, FileStoreTable table) {
        Map<String, String> options = new HashMap<>();
        options.putAll(settings.options());
        options.putAll(settings.jobOptions());
        options.replaceAll((key, value) -> value.isEmpty() ? null : value);
        SinkSettings.Overwrite overwrite = settings.overwrite();
        if (overwrite != null) {
            requireAll(overwrite.partition().keySet().stream(), table.partitionKeys(), "partition");
            options.put(CoreOptions.DYNAMIC_PARTITION_OVERWRITE.key(), String.valueOf(overwrite.dynamic()));
        }
        FileStoreTable changed = table.copyWithoutTimeTravel(options);
        if (changed.coreOptions().bucket() != table.coreOptions().bucket()) {
            throw new IllegalArgumentException(
                    "Cannot write %s with bucket=%s: the table has bucket=%s. Remove the option, or alter the table."
                            .formatted(
                                    settings.table(),
                                    changed.coreOptions().bucket(),
                                    table.coreOptions().bucket()));
        }
        if (!changed.coreOptions().branch().equals(table.coreOptions().branch())) {
            throw new IllegalArgumentException(
                    "Cannot choose a branch of %s by option. Name it in a catalog, as database.table$branch_%s."
                            .formatted(settings.table(), changed.coreOptions().branch()));
        }
        return changed.schema();
    }

    private static void requireWholeOverwrite(SinkSettings settings, TableSchema schema) {
        SinkSettings.Overwrite overwrite = settings.overwrite();
        if (overwrite != null
                && (overwrite.dynamic() || !overwrite.partition().isEmpty())
                && RowRouter.mode(schema) == BucketMode.KEY_DYNAMIC) {
            throw new IllegalArgumentException(
                    "Cannot overwrite only some partitions of %s: its key %s lacks partition columns, so a key could stay in another partition too. Overwrite the whole table, or write without overwriting."
                            .formatted(settings.table(), schema.primaryKeys()));
        }
    }

    private static void requireAll(Stream<String> typed, List<String> known, String role) {
        typed.filter(name -> !known.contains(name)).findFirst().ifPresent(name -> {
            throw new IllegalArgumentException("Cannot use '%s' as a %s column: it is not one of %s.%s"
                    .formatted(name, role, known, Names.hint(name, known)));
        });
    }
}
