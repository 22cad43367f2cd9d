package dev.lakeferry.app.cli;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Locations;
import dev.lakeferry.sync.WarehouseSync;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What {@code --config} gives. Reading it checks every value, also those of tables that do not exist.
 *
 * @param top the keys at the top of the file
 * @param overrides those for patterns in the file's order, and then those for single tables
 */
record ConfigFile(Map<String, YamlValue> top, TableOptions defaults, List<ConfigFile.ForTables> overrides) {
    static final ConfigFile NONE = new ConfigFile(Map.of(), TableOptions.NONE, List.of());

    static final Set<String> KEYS = Set.of(
            "from",
            "to",
            "from-conf",
            "to-conf",
            "from-conf-file",
            "to-conf-file",
            "tables",
            "exclude",
            "defaults",
            "overrides",
            "parallelism",
            "flink",
            "metrics-port",
            "metrics-host");

    private static final String TARGET = "to";

    /** @param target another name for the target, or null */
    record ForTables(
            String pattern, TableOptions options, @Nullable String target) implements Serializable {}

    static ConfigFile read(String typed) {
        if (typed.isBlank()) {
            throw new IllegalArgumentException("--config takes the path of a YAML file");
        }
        Map<String, YamlValue> top = YamlValue.read(Path.of(Locations.normalize(typed)))
                .entries(
                        KEYS,
                        key -> TableOptions.KNOWN.containsKey(key)
                                ? " '%s' belongs under 'defaults' or 'overrides'.".formatted(key)
                                : "");
        YamlValue given = top.get("defaults");
        TableOptions defaults = given == null
                ? TableOptions.NONE
                : options(given, given.entries(TableOptions.KNOWN.keySet(), key -> ""));
        Set<String> keys = new HashSet<>(TableOptions.KNOWN.keySet());
        keys.add(TARGET);
        List<ForTables> overrides = new ArrayList<>();
        YamlValue section = top.get("overrides");
        if (section != null) {
            section.entries().forEach((pattern, value) -> {
                Map<String, YamlValue> entries = value.entries(keys, key -> "");
                value.check(() -> WarehouseSync.between("", "").tables(pattern));
                YamlValue target = entries.remove(TARGET);
                String name = target == null ? null : target.text();
                if (target != null) {
                    target.check(() -> WarehouseSync.between("", "").target(pattern, requireNonNull(name)));
                }
                overrides.add(new ForTables(pattern, options(value, entries), name));
            });
        }
        overrides.sort(Comparator.comparing(override -> !override.pattern().matches("(?s).*[*?\\[{].*")));
        return new ConfigFile(top, defaults, List.copyOf(overrides));
    }

    @Nullable
    String text(String key) {
        return top.containsKey(key) ? top.get(key).text() : null;
    }

    @Nullable
    Integer number(String key, int most) {
        return top.containsKey(key) ? top.get(key).number(most) : null;
    }

    Map<String, String> settings(String key) {
        return top.containsKey(key) ? top.get(key).settings() : Map.of();
    }

    List<String> patterns(String key) {
        YamlValue value = top.get(key);
        if (value == null) {
            return List.of();
        }
        if (value.isMap()) {
            throw value.error(
                    "%s takes a list of patterns. The settings of a table belong under 'overrides'".formatted(key));
        }
        List<String> patterns = value.texts();
        value.check(() -> WarehouseSync.between("", "").tables(patterns.toArray(String[]::new)));
        return patterns;
    }

    /** A relative path starts at the file's folder, so that the file means the same wherever the command runs. */
    @Nullable
    String path(String key) {
        String text = text(key);
        return text == null || text.isEmpty() || text.matches("(?s)(/|~/|[A-Za-z][A-Za-z0-9+.-]+:/).*")
                ? text
                : requireNonNull(top.get(key)).file().resolveSibling(text).toString();
    }

    private static TableOptions options(YamlValue section, Map<String, YamlValue> entries) {
        Map<String, List<String>> values = new TreeMap<>();
        entries.forEach((name, value) -> {
            List<String> given;
            if (TableOptions.isSwitch(name)) {
                given = List.of(Boolean.toString(value.isTrue()));
            } else if (TableOptions.PAIRS.contains(name) && value.isMap()) {
                given = value.settings().entrySet().stream()
                        .map(pair -> pair.getKey() + "=" + pair.getValue())
                        .toList();
            } else {
                given = requireNonNull(TableOptions.KNOWN.get(name)).isMultiValue()
                        ? value.texts()
                        : List.of(value.text());
            }
            value.check(new TableOptions(Map.of(name, given))::check);
            values.put(name, given);
        });
        var options = new TableOptions(values);
        section.check(options::check);
        return options;
    }
}
