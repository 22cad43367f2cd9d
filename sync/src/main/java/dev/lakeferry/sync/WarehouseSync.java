package dev.lakeferry.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Locations;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.PaimonWarehouse;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.IcebergWarehouse;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.sync.TableOutcome.Kind;
import dev.lakeferry.sync.internal.table.SyncPolicy;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import dev.lakeferry.sync.internal.table.TableDiscovery.Listing;
import dev.lakeferry.sync.internal.verify.ComparedTable;
import dev.lakeferry.sync.internal.warehouse.FixedTables;
import dev.lakeferry.sync.internal.warehouse.Glob;
import dev.lakeferry.sync.internal.warehouse.TableSelection;
import dev.lakeferry.sync.internal.warehouse.WarehouseDiscovery;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does for many tables what {@link TableSync} does for one.
 *
 * <pre>{@code
 * WarehouseSync shop = WarehouseSync.between("/lake", "/warehouse").tables("shop.*").build();
 * List<TableOutcome<TablePlan>> plans = shop.plan();
 * }</pre>
 *
 * <p>Each call lists the tables anew, and gives an outcome for each, in the order of their names. A table that fails stops
 * no other. A failure of the whole call, such as a catalog that does not answer, is a {@link SyncException}.
 */
@PublicEvolving
public final class WarehouseSync {
    private static final Logger LOG = LoggerFactory.getLogger(WarehouseSync.class);

    /** Gives a table its settings. It travels with the job, for the tables that appear later. */
    @PublicEvolving
    @FunctionalInterface
    public interface TableSettings extends Serializable {
        /** The name is the source's in its warehouse, such as {@code shop.orders}. */
        void apply(String name, TableSync.Builder table);
    }

    private record Rule(List<Glob> tables, TableSettings settings) implements Serializable {}

    private record Requests(Duration interval, List<Rule> rules) implements WarehouseDiscovery.Requests {
        @Override
        public SyncRequest of(String name, TableAddress source, TableAccess target) {
            TableSync.Builder table = TableSync.between(name, name).interval(interval);
            rules.stream()
                    .filter(rule -> rule.tables().stream().anyMatch(glob -> glob.matches(name)))
                    .forEach(rule -> rule.settings().apply(name, table));
            return table.buildFor(source, target);
        }
    }

    private final IcebergWarehouse sources;
    private final PaimonWarehouse targets;
    private final TableSelection selection;
    private final Requests requests;
    private final Jobs jobs;
    private final Consumer<String> notices;

    private WarehouseSync(IcebergWarehouse sources, PaimonWarehouse targets, Builder builder) {
        this.sources = sources;
        this.targets = targets;
        this.selection = new TableSelection(
                List.copyOf(builder.included), List.copyOf(builder.excluded), List.copyOf(builder.names));
        this.requests = new Requests(builder.interval, List.copyOf(builder.rules));
        this.jobs = new Jobs(new Configuration(builder.flink), builder.parallelism);
        this.notices = builder.notices;
    }

    /** Each warehouse is a folder. Where its settings describe a catalog, give an empty text. */
    public static Builder between(String source, String target) {
        return new Builder(requireNonNull(source, "source"), requireNonNull(target, "target"));
    }

    /** Whether a table's name matches a glob, as {@link Builder#tables} reads it. */
    public static boolean matches(String pattern, String name) {
        return Glob.parse(pattern).stream().anyMatch(glob -> glob.matches(name));
    }

    /**
     * Starts one job that ends once each table that there is now has caught up or failed. Its {@link SyncResult#tables} tell
     * which.
     */
    public SyncJob catchUp() {
        return guarded(() -> {
            Listing listing = listOnce();
            return start(new FixedTables(listing.tables(), listing.refused()), true);
        });
    }

    /** Starts one job that follows all tables, those that appear later included, until it is cancelled. */
    public SyncJob follow() {
        return guarded(() -> {
            // The job would retry for ever what is more likely a slip in the settings.
            try (WarehouseDiscovery discovery = discovery()) {
                Listing listing = discovery.list();
                discovery.unmatched(listing, selection.included()).values().forEach(notices);
                noteIdleSettings(discovery, listing);
            }
            return start(discovery(), false);
        });
    }

    /** See {@link TableSync#plan}. */
    public List<TableOutcome<TablePlan>> plan() {
        return listed(listing -> plan(listing, false));
    }

    /** See {@link TableSync#planCheckingKeys}. One job searches all tables. */
    public List<TableOutcome<TablePlan>> planCheckingKeys() {
        return listed(listing -> plan(listing, true));
    }

    /** See {@link TableSync#status}. It also tells of tables that have no target yet, and of targets whose source was dropped. */
    public List<TableOutcome<SyncStatus>> status() {
        return guarded(() -> {
            try (WarehouseDiscovery discovery = discovery()) {
                Listing listing = discovery.list();
                Map<String, TableOutcome<SyncStatus>> outcomes =
                        EachTable.unlessDetached(listing.tables(), StatusCheck::of);
                discovery
                        .orphans(listing)
                        .forEach((name, orphan) -> outcomes.put(
                                name,
                                orphan.detached()
                                        ? TableOutcome.detached(name, orphan.target())
                                        : new TableOutcome<>(
                                                name,
                                                orphan.target().toString(),
                                                Kind.DROPPED,
                                                null,
                                                "The source is gone, and the target is kept.")));
                outcomes.putAll(refusals(checked(discovery, listing, outcomes.keySet())));
                noteIdleSettings(discovery, listing);
                return List.copyOf(outcomes.values());
            }
        });
    }

    /** See {@link TableSync#verify}. One job compares all tables. */
    public List<TableOutcome<VerifyResult>> verify() {
        return listed(listing -> jobs.verify(listing.tables(), ComparedTable.Reader.SOURCE));
    }

    /** See {@link TableSync#verifyIndependently}. */
    public List<TableOutcome<VerifyResult>> verifyIndependently() {
        return listed(listing -> jobs.verify(listing.tables(), ComparedTable.Reader.SOURCE_INDEPENDENTLY));
    }

    /** See {@link TableSync#detach}. If any table fails to catch up, differs or moves, none is detached. */
    public List<TableOutcome<VerifyResult>> detach() {
        return listed(listing -> new CutOver(jobs, listing.tables(), refusals(listing)).run());
    }

    /** The two warehouses and the patterns, without any secret. */
    @Override
    public String toString() {
        return "%s of %s into %s"
                .formatted(
                        selection.included().stream().map(Glob::text).collect(Collectors.joining(", ")),
                        sources,
                        targets);
    }

    private SyncJob start(TableDiscovery tables, boolean once) throws Exception {
        return SyncJob.ofTables(tables, once, requests.interval(), jobs.flink(), jobs.parallelism());
    }

    private Map<String, TableOutcome<TablePlan>> plan(Listing listing, boolean checkKeys) throws Exception {
        StreamExecutionEnvironment env = jobs.reading();
        int parallelism = env.getParallelism();
        Map<String, TableOutcome<PlanCheck>> checks =
                EachTable.unlessDetached(listing.tables(), request -> PlanCheck.of(request, parallelism));
        List<PlanCheck> made = List.copyOf(EachTable.results(checks).values());
        Iterator<TablePlan> plans = (checkKeys
                        ? PlanCheck.withKeysChecked(env, made)
                        : made.stream().map(PlanCheck::plan).toList())
                .iterator();
        Map<String, TableOutcome<TablePlan>> outcomes = new TreeMap<>();
        checks.forEach((name, check) -> outcomes.put(
                name,
                check.result() == null
                        ? check.withoutResult()
                        : new TableOutcome<>(name, check.target(), Kind.DONE, plans.next(), null)));
        return outcomes;
    }

    private <T> List<TableOutcome<T>> listed(
            FunctionWithException<Listing, Map<String, TableOutcome<T>>, Exception> work) {
        return guarded(() -> {
            Listing listing = listOnce();
            Map<String, TableOutcome<T>> outcomes = new TreeMap<>(work.apply(listing));
            outcomes.putAll(refusals(listing));
            return List.copyOf(outcomes.values());
        });
    }

    private Listing listOnce() throws IOException {
        try (WarehouseDiscovery discovery = discovery()) {
            Listing listing = discovery.list();
            Set<String> cutOver = new HashSet<>();
            if (!listing.tables().isEmpty()) {
                discovery.orphans(listing).forEach((name, orphan) -> {
                    if (orphan.detached()) {
                        cutOver.add(name);
                    } else {
                        notices.accept("%s was dropped from the source. Its target is kept.".formatted(name));
                    }
                });
            }
            Listing checked = checked(discovery, listing, cutOver);
            noteIdleSettings(discovery, listing);
            return checked;
        }
    }

    /** After a slip in such a pattern, its table would be copied with the defaults, or copied against the user's will. */
    private void noteIdleSettings(WarehouseDiscovery discovery, Listing listing) throws IOException {
        List<Glob> patterns = requests.rules().stream()
                .flatMap(rule -> rule.tables().stream())
                .toList();
        discovery
                .unmatched(listing, patterns)
                .values()
                .forEach(sentence -> notices.accept(sentence + " The settings for that pattern apply to no table."));
        // A wildcard is often there for tables that come and go, such as temporary ones.
        List<Glob> names = selection.excluded().stream().filter(Glob::isName).toList();
        discovery
                .unmatched(listing, names)
                .values()
                .forEach(sentence -> notices.accept(sentence + " That --exclude leaves out no table."));
    }

    /** A missing table that was asked for by name has failed. A pattern that matches nothing is only noted, unless all do. */
    private Listing checked(WarehouseDiscovery discovery, Listing listing, Set<String> others) throws IOException {
        Map<Glob, String> unmatched = discovery.unmatched(listing, selection.included());
        unmatched.keySet().removeIf(glob -> others.stream().anyMatch(glob::matches));
        if (listing.tables().isEmpty() && listing.refused().isEmpty() && others.isEmpty()) {
            throw new Refusal(unmatched.values().stream()
                    .findFirst()
                    .orElse("Cannot find a table to work on: --exclude leaves out all that --tables matches."));
        }
        Map<String, String> refused = new TreeMap<>(listing.refused());
        unmatched.forEach((glob, sentence) -> {
            if (glob.isName()) {
                refused.put(glob.text(), sentence);
            } else {
                notices.accept(sentence);
            }
        });
        return new Listing(listing.tables(), refused);
    }

    private static <T> Map<String, TableOutcome<T>> refusals(Listing listing) {
        Map<String, TableOutcome<T>> outcomes = new TreeMap<>();
        listing.refused()
                .forEach((name, reason) ->
                        outcomes.put(name, new TableOutcome<>(name, null, Kind.FAILED, null, reason)));
        return outcomes;
    }

    private WarehouseDiscovery discovery() {
        return new WarehouseDiscovery(sources, targets, selection, requests);
    }

    private <T> T guarded(Callable<T> call) {
        try {
            return call.call();
        } catch (SyncException e) {
            throw e;
        } catch (Exception e) {
            throw new SyncException(Secrets.hide(Secrets.hide(e, sources.properties()), targets.options()));
        }
    }

    /** Collects the settings. A bad value is an {@link IllegalArgumentException}. */
    @PublicEvolving
    public static final class Builder {
        private final String source;
        private final String target;
        private final Map<String, String> sourceSettings = new HashMap<>();
        private final Map<String, String> targetSettings = new HashMap<>();
        private final List<Glob> included = new ArrayList<>();
        private final List<Glob> excluded = new ArrayList<>();
        private final List<TableSelection.TargetName> names = new ArrayList<>();
        private final List<Rule> rules = new ArrayList<>();
        private final Configuration flink = new Configuration();
        private Duration interval = SyncPolicy.DEFAULT.interval();
        private @Nullable Integer parallelism;
        private Consumer<String> notices = LOG::warn;

        private Builder(String source, String target) {
            this.source = source;
            this.target = target;
        }

        /** Iceberg's catalog or file settings, as {@code --from-conf}. With {@code type} or {@code catalog-impl} they describe a catalog. */
        public Builder sourceSettings(Map<String, String> settings) {
            sourceSettings.putAll(settings);
            return this;
        }

        /** Paimon's catalog or file settings, as {@code --to-conf}. With {@code warehouse} or {@code metastore} they describe a catalog. */
        public Builder targetSettings(Map<String, String> settings) {
            targetSettings.putAll(settings);
            return this;
        }

        /** Adds the tables whose names match one of these globs, such as {@code shop.*}. A {@code *} also matches dots. */
        public Builder tables(String... patterns) {
            Stream.of(patterns).map(Glob::parse).forEach(included::addAll);
            return this;
        }

        /** Leaves out the tables that match one of these. */
        public Builder exclude(String... patterns) {
            Stream.of(patterns).map(Glob::parse).forEach(excluded::addAll);
            return this;
        }

        /** Gives settings to the tables that match. Where several calls apply to a table, they do so in their order. */
        public Builder configure(String pattern, TableSettings settings) {
            rules.add(new Rule(Glob.parse(pattern), requireNonNull(settings, "settings")));
            return this;
        }

        /** Gives the tables that match the target {@code database.table}, where a {@code *} keeps that part. The last call that applies wins. */
        public Builder target(String pattern, String name) {
            Glob.parse(pattern).forEach(glob -> names.add(new TableSelection.TargetName(glob, name)));
            return this;
        }

        /** How often to look for new snapshots; every second by default. New tables are found within ten intervals. */
        public Builder interval(Duration between) {
            interval = TableSync.Builder.checked("--interval", between);
            return this;
        }

        /** How many readers and writers, which all tables share. */
        public Builder parallelism(int tasks) {
            if (tasks < 1) {
                throw new IllegalArgumentException("--parallelism takes 1 or more, not " + tasks);
            }
            parallelism = tasks;
            return this;
        }

        /** Flink settings, as {@code -D}. */
        public Builder flinkSettings(Configuration settings) {
            flink.addAll(settings);
            return this;
        }

        /** Who is told of a pattern that matches nothing, and of a target whose source was dropped. By default, the log. */
        public Builder onNotice(Consumer<String> listener) {
            notices = requireNonNull(listener, "listener");
            return this;
        }

        /** Opens nothing yet. */
        public WarehouseSync build() {
            if (included.isEmpty()) {
                throw new IllegalArgumentException("Give --tables a pattern, such as 'shop.*', or '*' for all tables");
            }
            Map<String, String> from = new HashMap<>(sourceSettings);
            Map<String, String> to = new HashMap<>(targetSettings);
            String sourceFolder = folder("--from", source, from, "type", "catalog-type", "catalog-impl");
            String targetFolder = folder("--to", target, to, "metastore", "warehouse");
            return new WarehouseSync(
                    new IcebergWarehouse(sourceFolder, from), new PaimonWarehouse(targetFolder, to), this);
        }

        /** Null for a catalog. A folder that is given beside a catalog becomes its setting {@code warehouse}. */
        private static @Nullable String folder(
                String flag, String typed, Map<String, String> settings, String... catalogKeys) {
            boolean catalog = Stream.of(catalogKeys).anyMatch(settings::containsKey);
            if (typed.isBlank()) {
                if (!catalog) {
                    throw new IllegalArgumentException(
                            "Give %s the warehouse's folder, or describe its catalog with %s-conf %s=..."
                                    .formatted(flag, flag, catalogKeys[0]));
                }
                return null;
            }
            String folder = Locations.normalize(typed);
            if (!catalog) {
                return folder;
            }
            boolean fits = settings.containsKey("warehouse")
                    ? Locations.normalize(settings.get("warehouse")).equals(folder)
                    : typed.contains("/") || !settings.containsKey("uri");
            if (!fits) {
                throw new IllegalArgumentException(
                        "Cannot use %s %s: with --tables, %s-conf describes the whole warehouse. Leave %s out"
                                .formatted(flag, Secrets.withoutUserInfo(typed.strip()), flag, flag));
            }
            settings.putIfAbsent("warehouse", folder);
            return null;
        }
    }
}
