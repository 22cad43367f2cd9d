package dev.lakeferry.app.cli;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sync.TableSync;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * Some of the {@link SyncFlags}, as one place gives them: the command line, or one part of the config file.
 *
 * @param values by the flag's name without its dashes; a switch has "true" or "false"
 */
record TableOptions(Map<String, List<String>> values) implements Serializable {
    static final TableOptions NONE = new TableOptions(Map.of());

    /** The flags that take {@code key=value}. What several places give adds up. */
    static final Set<String> PAIRS = Set.of("to-option", "rename");

    /** Every flag, by that name. */
    static final Map<String, OptionSpec> KNOWN = CommandSpec.forAnnotatedObject(new SyncFlags()).options().stream()
            .collect(Collectors.toUnmodifiableMap(option -> option.longestName().substring(2), option -> option));

    // Either of such a pair takes back the other, so that one table can depart from the defaults.
    private static final Map<String, String> OPPOSITES =
            Map.of("key", "no-key", "no-key", "key", "resync", "recreate", "recreate", "resync");

    static TableOptions typed(ParseResult parsed) {
        Map<String, List<String>> values = new TreeMap<>();
        for (String name : KNOWN.keySet()) {
            OptionSpec option = parsed.matchedOption(name);
            if (option != null) {
                values.put(
                        name,
                        isSwitch(name)
                                ? List.of(option.<Boolean>getValue().toString())
                                : List.copyOf(option.originalStringValues()));
            }
        }
        return new TableOptions(values);
    }

    static boolean isSwitch(String name) {
        return requireNonNull(KNOWN.get(name)).typeInfo().isBoolean();
    }

    /** These options, with the later ones on top. */
    TableOptions then(TableOptions later) {
        Map<String, List<String>> merged = new TreeMap<>(values);
        later.values.forEach((name, given) -> {
            if (OPPOSITES.containsKey(name) && !given.equals(List.of("false"))) {
                merged.remove(OPPOSITES.get(name));
            }
        });
        later.values.forEach((name, given) -> {
            List<String> kept = !PAIRS.contains(name)
                    ? List.of()
                    : values.getOrDefault(name, List.of()).stream()
                            .filter(pair -> given.stream()
                                    .noneMatch(other -> keyOf(other).equalsIgnoreCase(keyOf(pair))))
                            .toList();
            merged.put(name, Stream.concat(kept.stream(), given.stream()).toList());
        });
        return new TableOptions(merged);
    }

    /** Read by the same parser as the command line, so that the two cannot differ. */
    SyncFlags flags() {
        var flags = new SyncFlags();
        new CommandLine(flags)
                .setExpandAtFiles(false)
                .setAllowOptionsAsOptionParameters(true)
                .parseArgs(values.entrySet().stream()
                        .flatMap(
                                option -> option.getValue().stream().map(value -> "--" + option.getKey() + "=" + value))
                        .toArray(String[]::new));
        return flags;
    }

    /** Throws an {@link IllegalArgumentException} for a bad value, or for two flags that exclude each other. */
    void check() {
        var unused = flags().applyTo(TableSync.between("/source", "/target")).build();
    }

    private static String keyOf(String pair) {
        return pair.replaceFirst("(?s)=.*", "").strip();
    }
}
