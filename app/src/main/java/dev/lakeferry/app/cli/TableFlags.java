package dev.lakeferry.app.cli;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.WarehouseSync;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that name the tables, one or many, and say how each is synced. They win over the config file. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TableFlags {
    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--from",
            paramLabel = "SRC",
            description =
                    "The Iceberg table: a folder, a metadata.json, or db.table in the catalog of --from-conf. With --tables, the warehouse's folder.")
    @Nullable
    String from;

    @Option(
            names = "--to",
            paramLabel = "DST",
            description =
                    "The Paimon table: a folder such as warehouse/default.db/t, or db.table in the catalog of --to-conf. With --tables, the warehouse's folder.")
    @Nullable
    String to;

    @Option(
            names = "--tables",
            paramLabel = "GLOB",
            description = "Work on all tables of a warehouse that match, such as 'shop.*'.")
    List<String> tables = new ArrayList<>();

    @Option(names = "--exclude", paramLabel = "GLOB", description = "Leave out the tables that match.")
    List<String> exclude = new ArrayList<>();

    @Option(names = "--config", paramLabel = "FILE", description = "A YAML file with these settings, also by table.")
    @Nullable
    String configFile;

    @Option(
            names = "--from-conf",
            paramLabel = "K=V",
            description = "An Iceberg catalog or file setting. $${env:NAME} in a value is read from the environment.")
    List<String> fromConf = new ArrayList<>();

    @Option(names = "--to-conf", paramLabel = "K=V", description = "A Paimon catalog or file setting, likewise.")
    List<String> toConf = new ArrayList<>();

    @Option(names = "--from-conf-file", paramLabel = "FILE", description = "A properties file of --from-conf settings.")
    @Nullable
    String fromFile;

    @Option(names = "--to-conf-file", paramLabel = "FILE", description = "A properties file of --to-conf settings.")
    @Nullable
    String toFile;

    // Its values are taken from the parse result, which also tells which were given.
    @Mixin
    SyncFlags each;

    private @Nullable ConfigFile config;

    ConfigFile config() {
        if (config == null) {
            String file = configFile;
            config = file == null ? ConfigFile.NONE : usage(() -> ConfigFile.read(file));
        }
        return config;
    }

    /** Whether the command is about a warehouse. */
    boolean many() {
        return !tables.isEmpty() || config().top().containsKey("tables");
    }

    /** The table flags of the command line alone. */
    TableOptions typed() {
        return TableOptions.typed(spec.commandLine().getParseResult());
    }

    /** The flags of a table that no override applies to. */
    SyncFlags common() {
        return config().defaults().then(typed()).flags();
    }

    /** A builder for the one table. */
    TableSync.Builder one() {
        return usage(() -> {
            if (!exclude.isEmpty()
                    || config().top().containsKey("exclude")
                    || !config().overrides().isEmpty()) {
                throw new IllegalArgumentException(
                        "--exclude and 'overrides' are for many tables. Name them with --tables, such as --tables '*'");
            }
            Map<String, String> source = settings("from", fromFile, fromConf);
            Map<String, String> target = settings("to", toFile, toConf);
            return common().applyTo(TableSync.between(table("from", from, source), table("to", to, target))
                    .sourceSettings(source)
                    .targetSettings(target));
        });
    }

    /** A builder for the warehouse. */
    WarehouseSync.Builder all() {
        return usage(() -> {
            TableOptions typed = typed();
            typed.check();
            PrintWriter err = spec.commandLine().getErr();
            Map<String, String> source = settings("from", fromFile, fromConf);
            Map<String, String> target = settings("to", toFile, toConf);
            // The layers apply to all tables. The overrides' patterns are named too, so that a slip in one is reported.
            String patterns = config().overrides().stream()
                    .map(ConfigFile.ForTables::pattern)
                    .reduce("*", (all, next) -> all + "," + next);
            WarehouseSync.Builder builder = WarehouseSync.between(
                            warehouse("from", from, source), warehouse("to", to, target))
                    .sourceSettings(source)
                    .targetSettings(target)
                    .tables((tables.isEmpty() ? config().patterns("tables") : tables).toArray(String[]::new))
                    .exclude(config().patterns("exclude").toArray(String[]::new))
                    .exclude(exclude.toArray(String[]::new))
                    .interval(common().interval())
                    .configure(patterns, new Layers(config().defaults(), config().overrides(), typed))
                    .onNotice(notice -> {
                        err.println(Failures.printable(notice));
                        err.flush();
                    });
            for (ConfigFile.ForTables override : config().overrides()) {
                if (override.target() != null) {
                    builder.target(override.pattern(), override.target());
                }
            }
            return builder;
        });
    }

    /** Reports an {@link IllegalArgumentException} as bad usage. */
    <T> T usage(Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage(), e);
        }
    }

    /** Lays the places that give a table's flags on each other. */
    private record Layers(TableOptions defaults, List<ConfigFile.ForTables> overrides, TableOptions typed)
            implements WarehouseSync.TableSettings {
        @Override
        public void apply(String name, TableSync.Builder table) {
            overrides.stream()
                    .filter(override -> WarehouseSync.matches(override.pattern(), name))
                    .map(ConfigFile.ForTables::options)
                    .reduce(defaults, TableOptions::then)
                    .then(typed)
                    .flags()
                    .applyTo(table);
        }
    }

    private String table(String side, @Nullable String typed, Map<String, String> settings) {
        String name = warehouse(side, typed, settings);
        if (typed == null && name.isEmpty()) {
            throw new IllegalArgumentException(
                    "Missing --%s. Name one table with --from and --to, or many with --tables or --config"
                            .formatted(side));
        }
        return name;
    }

    /** In the file as on the command line, a word with no slash is a name in the catalog, if there are settings. */
    private String warehouse(String side, @Nullable String typed, Map<String, String> settings) {
        String text = Objects.toString(config().text(side), "");
        boolean name = !settings.isEmpty()
                && !text.contains("/")
                && !text.endsWith(".json")
                && (!many() || settings.containsKey("uri"));
        return typed != null ? typed : name ? text : Objects.toString(config().path(side), "");
    }

    private Map<String, String> settings(String side, @Nullable String file, List<String> typed) {
        String key = side + "-conf";
        String flag = "--" + key;
        Map<String, String> settings = expanded(flag, Pairs.read(flag, config().path(key + "-file")));
        settings.putAll(config().settings(key));
        Map<String, String> given = Pairs.read(flag, file);
        given.putAll(Pairs.parse(flag, typed));
        settings.putAll(expanded(flag, given));
        return settings;
    }

    private static Map<String, String> expanded(String flag, Map<String, String> settings) {
        settings.replaceAll((key, value) -> Pairs.expand(flag + " " + key, value));
        return settings;
    }
}
