package dev.lakeferry.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.Recreation;
import dev.lakeferry.sync.internal.table.Rename;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncPolicy;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.verify.ComparedTable;
import dev.lakeferry.sync.internal.verify.Comparison;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a Paimon table equal to an Iceberg table, and checks that it is.
 *
 * <pre>{@code
 * TableSync orders = TableSync.between("/lake/shop/orders", "/warehouse/shop.db/orders").build();
 * SyncResult result = orders.catchUp().await();
 * }</pre>
 *
 * <p>Under Flink's client, as with {@code flink run}, its jobs go to the cluster. Elsewhere they run in this process.
 * Every method reports a failure as a {@link SyncException}.
 */
@PublicEvolving
public final class TableSync {
    private final SyncRequest request;
    private final Configuration flink;
    private final @Nullable Integer parallelism;
    private final @Nullable TakeOver takeOver;

    private TableSync(SyncRequest request, Jobs jobs, @Nullable TakeOver takeOver) {
        this.request = request;
        this.flink = new Configuration(jobs.flink());
        this.parallelism = jobs.parallelism();
        this.takeOver = takeOver;
    }

    /**
     * Each table is a folder, or {@code db.table} in the catalog that its settings describe. The source may also be a
     * {@code metadata.json}.
     */
    public static Builder between(String source, String target) {
        return new Builder(requireNonNull(source, "source"), requireNonNull(target, "target"));
    }

    /** Starts a job that ends once the target has the source's present snapshot. It creates a missing target. */
    public SyncJob catchUp() {
        return start(request.withOnce());
    }

    /** Starts a job that follows the source until it is cancelled. A metadata file never changes, so there it ends. */
    public SyncJob follow() {
        return start(request.source().fixed() ? request.withOnce() : request);
    }

    /** Tells what a sync would do, and what would stop it. It reads only metadata, and writes nothing. */
    public TablePlan plan() {
        return guarded(() -> planned().plan());
    }

    /** As {@link #plan}, but a job also searches the source for duplicate and null keys. */
    public TablePlan planCheckingKeys() {
        return guarded(() ->
                PlanCheck.withKeysChecked(jobs().reading(), List.of(planned())).get(0));
    }

    /**
     * The cut-over: catches up, verifies, lets go of both tables, and marks the target so that no sync writes it again. It
     * fails, with nothing detached, if the tables differ or the source moves meanwhile.
     *
     * @return the comparison that it rests on; empty if the target was detached before
     */
    public Optional<VerifyResult> detach() {
        return guarded(() -> {
            String name = request.source().toString();
            TableOutcome<VerifyResult> outcome = requireNonNull(
                    new CutOver(jobs(), Map.of(name, request), Map.of()).run().get(name));
            if (outcome.kind() == TableOutcome.Kind.FAILED) {
                throw new SyncException(String.valueOf(outcome.message()));
            }
            return Optional.ofNullable(outcome.result());
        });
    }

    /** Tells how far the target is behind, with no Flink job. */
    public SyncStatus status() {
        return guarded(() -> {
            try (TableLoader source = request.source().open();
                    OpenTable target = request.target().load()) {
                return StatusCheck.of(request, source, target);
            }
        });
    }

    /** Compares every row of the target with the Iceberg snapshot that it records. */
    public VerifyResult verify() {
        return verify(ComparedTable.Reader.SOURCE);
    }

    /** As {@link #verify}, but it reads the source with Iceberg's own row readers and delete filter, which is slower. */
    public VerifyResult verifyIndependently() {
        return verify(ComparedTable.Reader.SOURCE_INDEPENDENTLY);
    }

    /** The two tables' names, without any secret. */
    @Override
    public String toString() {
        return "%s into %s".formatted(request.source(), request.target());
    }

    private Jobs jobs() {
        return new Jobs(flink, parallelism);
    }

    private PlanCheck planned() throws IOException {
        return PlanCheck.of(
                request,
                new Jobs(flink, parallelism == null ? tableParallelism() : parallelism)
                        .reading()
                        .getParallelism());
    }

    private VerifyResult verify(ComparedTable.Reader reader) {
        return guarded(() -> VerifyJob.run(
                FlinkEnvironments.create(VerifyJob.defaults(), flink, parallelism), Comparison.of(request), reader));
    }

    private SyncJob start(SyncRequest run) {
        return guarded(() -> {
            Configuration defaults =
                    run.once() ? SyncTopology.defaultsForOnce(FlinkEnvironments.isEmbedded()) : SyncTopology.defaults();
            StreamExecutionEnvironment env =
                    FlinkEnvironments.create(defaults, flink, parallelism == null ? tableParallelism() : parallelism);
            SyncTopology.check(env);
            SyncContext sync = takeOver != null
                    ? takeOver.prepare(run, env.getParallelism())
                    : run.start() == SyncRequest.Start.RECREATE
                            ? Recreation.prepare(run, env.getParallelism())
                            : SyncSetup.prepare(run, env.getParallelism());
            return SyncJob.ofTable(sync, env);
        });
    }

    /** The target's {@code sink.parallelism}. A value that is no number is refused later, with the other options. */
    private @Nullable Integer tableParallelism() throws IOException {
        Map<String, String> options = request.layout().options();
        if (request.start() != SyncRequest.Start.RECREATE && request.target().exists()) {
            try (OpenTable target = request.target().load()) {
                options = target.table().options();
            }
        }
        String value = options.getOrDefault(TableSupport.PARALLELISM.key(), "").strip();
        return value.matches("[1-9][0-9]{0,3}") ? Integer.valueOf(value) : null;
    }

    private <T> T guarded(Callable<T> call) {
        try {
            return call.call();
        } catch (SyncException e) {
            throw e;
        } catch (Exception e) {
            throw new SyncException(request.hideSecrets(e));
        }
    }

    /**
     * Where a savepoint of the stock connectors left a copy. Only the command line, which reads savepoints, makes one.
     *
     * @param splits the rows of that Iceberg snapshot which the job had yet to read
     * @param checkSource refuses a table other than the one that the job read
     */
    @Internal
    public record StockJob(
            @Nullable Long snapshotId,
            List<IcebergSplit> splits,
            Consumer<Table> checkSource,
            StockSinkHandover handover) {}

    /**
     * Collects the settings. Each is a flag of {@code lakeferry sync}, and messages name it by that flag. A bad value, or a
     * pair that excludes each other, is an {@link IllegalArgumentException}.
     */
    @PublicEvolving
    public static final class Builder {
        private final String source;
        private final String target;
        private final Map<String, String> sourceSettings = new HashMap<>();
        private final Map<String, String> targetSettings = new HashMap<>();
        private final Map<String, String> tableOptions = new LinkedHashMap<>();
        private final List<Rename> renames = new ArrayList<>();
        private final Configuration flink = new Configuration();
        private List<String> key = List.of();
        private List<String> columns = List.of();
        private String where = "";
        private String branch = SnapshotRef.MAIN_BRANCH;
        private TimeMapping time = TimeMapping.MILLIS;
        private List<String> partitionBy = List.of();
        private Duration interval = SyncPolicy.DEFAULT.interval();
        private Duration saveInterval = SyncPolicy.DEFAULT.saveInterval();
        private boolean reloadOnReplaced;
        private boolean noKey;
        private boolean variantAsBytes;
        private boolean resync;
        private boolean recreate;
        private boolean keepTag;
        private boolean trustKey;
        private boolean failOnDuplicateKey;
        private boolean stopOnExpired;
        private @Nullable Integer parallelism;
        private @Nullable TakeOver takeOver;

        private Builder(String source, String target) {
            this.source = source;
            this.target = target;
        }

        /** Iceberg's catalog or file settings, as {@code --from-conf}. They may hold credentials. */
        public Builder sourceSettings(Map<String, String> settings) {
            sourceSettings.putAll(settings);
            return this;
        }

        /** Paimon's catalog or file settings, as {@code --to-conf}. They may hold credentials. */
        public Builder targetSettings(Map<String, String> settings) {
            targetSettings.putAll(settings);
            return this;
        }

        /** A Paimon option for a new target, as {@code --to-option}. */
        public Builder tableOption(String name, String value) {
            TableSupport.checkKnown(List.of(name.strip()));
            tableOptions.put(name.strip(), value.strip());
            return this;
        }

        /** The primary key of a new target, in place of the source's identifier fields. */
        public Builder key(String... names) {
            key = List.of(names);
            return this;
        }

        /** Gives a new target no key, so that duplicates and null keys are kept. */
        public Builder noKey() {
            noKey = true;
            return this;
        }

        /** The partitions of a new target: columns, or derived ones such as {@code dt=day(ts)}. Also hour, month and year. */
        public Builder partitionBy(String... partitions) {
            partitionBy = Stream.of(partitions)
                    .map(String::strip)
                    .filter(text -> !text.isEmpty())
                    .toList();
            return this;
        }

        /** Skips the search for other rows with a changed row's key. Only for a key that is unique. */
        public Builder trustKey() {
            trustKey = true;
            return this;
        }

        /** Stops at a duplicate key, where the default keeps one row for each key. */
        public Builder failOnDuplicateKey() {
            failOnDuplicateKey = true;
            return this;
        }

        /** Mirrors only these columns. {@code address.city} picks a nested one. */
        public Builder columns(String... names) {
            columns = List.of(names);
            return this;
        }

        /** Mirrors only the rows that match a condition in SQL, such as {@code amount > 100}. */
        public Builder where(String condition) {
            where = requireNonNull(condition, "condition");
            return this;
        }

        /** Gives a column another name in the target. */
        public Builder rename(String column, String newName) {
            if (column.isBlank() || newName.isBlank()) {
                throw new IllegalArgumentException("--rename takes old=new, not '%s=%s'".formatted(column, newName));
            }
            renames.add(Rename.typed(column, newName));
            return this;
        }

        /** The source's branch. */
        public Builder branch(String name) {
            branch = requireNonNull(name, "name");
            return this;
        }

        /** Carries {@code time} columns as BIGINT microseconds. */
        public Builder timeAsMicros() {
            time = TimeMapping.MICROS;
            return this;
        }

        /** Carries {@code variant} columns as their bytes: metadata, then value. */
        public Builder variantAsBytes() {
            variantAsBytes = true;
            return this;
        }

        /** How often to look for new snapshots; every second by default. */
        public Builder interval(Duration between) {
            interval = checked("--interval", between);
            return this;
        }

        /** How often a load records its finished work, so that a later job can go on from there; every 5 minutes by default. */
        public Builder saveInterval(Duration between) {
            saveInterval = checked("--save-interval", between);
            return this;
        }

        static Duration checked(String flag, Duration between) {
            if (between.compareTo(Duration.ofMillis(1)) < 0 || between.toDays() > 365) {
                throw new IllegalArgumentException("%s takes a time from 1ms to 365d, not %s".formatted(flag, between));
            }
            return between;
        }

        /** Loads a source anew that was dropped and made again, or swapped by a rename, where the default stops. */
        public Builder reloadOnReplaced() {
            reloadOnReplaced = true;
            return this;
        }

        /** Makes each job load the source anew. That discards what others wrote, after tagging the old snapshot. */
        public Builder resync() {
            resync = true;
            return this;
        }

        /** Makes each job move the target aside and build a new one under its name, as for another key or other partitions. */
        public Builder recreate() {
            recreate = true;
            return this;
        }

        /** Stops if the source has expired the snapshot that the target records, where the default loads it anew. */
        public Builder stopOnExpired() {
            stopOnExpired = true;
            return this;
        }

        /** Tags that snapshot in the source, so that it cannot expire. This is the only write to the source. */
        public Builder keepTag() {
            keepTag = true;
            return this;
        }

        /** How many readers and writers, in place of the target's {@code sink.parallelism} and Flink's default. */
        public Builder parallelism(int tasks) {
            if (tasks < 1) {
                throw new IllegalArgumentException("--parallelism takes 1 or more, not " + tasks);
            }
            parallelism = tasks;
            return this;
        }

        /** Flink settings, as {@code -D}. They win over the cluster's, and those over the job's defaults. */
        public Builder flinkSettings(Configuration settings) {
            flink.addAll(settings);
            return this;
        }

        /** For the command line's {@code --take-over}. The savepoint is read only while the target has no position. */
        @Internal
        public Builder takeOver(String savepoint, Callable<StockJob> reader) {
            takeOver = new TakeOver(savepoint, reader);
            return this;
        }

        /** Opens nothing yet. A table's name that cannot be one is a {@link SyncException}. */
        public TableSync build() {
            check();
            try {
                SyncRequest request = request(
                        inCatalog(source, sourceSettings)
                                ? TableAddress.inCatalog(source, sourceSettings)
                                : TableAddress.at(source, sourceSettings),
                        inCatalog(target, targetSettings)
                                ? TableAccess.catalog(targetSettings, target)
                                : TableAccess.folder(target, targetSettings));
                return new TableSync(request, new Jobs(flink, parallelism), takeOver);
            } catch (IllegalArgumentException e) {
                throw new SyncException(Secrets.hide(Secrets.hide(e, sourceSettings), targetSettings));
            }
        }

        /** For one table of a {@link WarehouseSync}, which has the settings of the two sides and of the job. */
        SyncRequest buildFor(TableAddress from, TableAccess to) {
            check();
            exclude(
                    !sourceSettings.isEmpty()
                            || !targetSettings.isEmpty()
                            || !flink.keySet().isEmpty()
                            || parallelism != null
                            || takeOver != null,
                    "Cannot give one table of a warehouse its own catalog settings, Flink settings or parallelism. Set them on the warehouse's builder.");
            return request(from, to);
        }

        private void check() {
            exclude(resync && takeOver != null, "--resync and --take-over exclude each other: take over first");
            exclude(recreate && takeOver != null, "--recreate and --take-over exclude each other: take over first");
            exclude(
                    recreate && resync,
                    "--recreate and --resync exclude each other: the first makes a new table, the second refills this one");
            exclude(noKey && !key.isEmpty(), "--key and --no-key exclude each other");
            exclude(
                    trustKey && failOnDuplicateKey,
                    "--trust-key and --on-duplicate-key fail exclude each other: the first skips the search for duplicates");
        }

        private SyncRequest request(TableAddress from, TableAccess to) {
            return new SyncRequest(
                    from,
                    to,
                    SyncDefinition.typed(branch, columns, where, key, time, variantAsBytes)
                            .withRenames(List.copyOf(renames)),
                    new SyncRequest.Layout(noKey, partitionBy, new LinkedHashMap<>(tableOptions)),
                    recreate ? SyncRequest.Start.RECREATE : resync ? SyncRequest.Start.RESYNC : SyncRequest.Start.GO_ON,
                    false,
                    new SyncPolicy(
                            interval,
                            saveInterval,
                            keepTag,
                            trustKey,
                            failOnDuplicateKey,
                            stopOnExpired,
                            reloadOnReplaced,
                            PlanLimits.DEFAULT));
        }

        private static void exclude(boolean both, String message) {
            if (both) {
                throw new IllegalArgumentException(message);
            }
        }

        private static boolean inCatalog(String name, Map<String, String> settings) {
            return !settings.isEmpty() && !name.contains("/") && !name.strip().endsWith(".json");
        }
    }
}
