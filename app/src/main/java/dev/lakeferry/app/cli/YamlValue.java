package dev.lakeferry.app.cli;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Names;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * The value of one key in a YAML file. Every scalar is text as it was typed, so {@code 007} and {@code no} stay that. An
 * error is an {@link IllegalArgumentException} that names the line, and never quotes it, since it may hold a secret.
 */
record YamlValue(Path file, String key, int line, Node node) {
    /** The library tells UTF-8 from UTF-16 by the byte order mark. */
    static YamlValue read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            Node root = new Compose(LoadSettings.builder().build())
                    .composeInputStream(in)
                    .orElseThrow(() -> new IllegalArgumentException(
                            "Cannot use %s: it is empty. Give it at least 'from' and 'to'".formatted(file)));
            return new YamlValue(file, "the file", lineOf(root), root);
        } catch (MarkedYamlEngineException e) {
            String problem = String.valueOf(e.getProblem());
            throw new IllegalArgumentException("Cannot read %s, line %s: %s"
                    .formatted(
                            file,
                            e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1),
                            (problem + e.getContext()).contains("alias")
                                    ? "a value starts with *. Put it in quotes"
                                    : "it is not YAML (%s). Indent with spaces, and put quotes around a value that has any of : # { } [ ] * in it"
                                            .formatted(problem.replaceFirst("(?s),? (but )?(found|got) .*", ""))));
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException(
                    "Cannot read %s: it nests too deeply. Write nested keys with dots".formatted(file));
        } catch (IOException | YamlEngineException e) {
            if (e.getClass() == YamlEngineException.class
                    && String.valueOf(e.getMessage()).contains("exceeds")) {
                throw new IllegalArgumentException(
                        "Cannot read %s: it has over 3,145,728 characters, or over 50 aliases of maps and lists. Put what tables share under 'defaults', or under a pattern"
                                .formatted(file));
            }
            throw new IllegalArgumentException("Cannot read %s (%s). Give a YAML file in UTF-8"
                    .formatted(
                            file,
                            (e.getCause() == null ? e : e.getCause()).getClass().getSimpleName()));
        }
    }

    /** The entries of a map, in their order. */
    Map<String, YamlValue> entries() {
        Map<String, YamlValue> entries = new LinkedHashMap<>();
        if (isEmpty()) {
            return entries;
        }
        if (!(node instanceof MappingNode map)) {
            throw error("%s takes lines of the form 'key: value'".formatted(key));
        }
        for (NodeTuple entry : map.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                throw new YamlValue(file, key, lineOf(entry.getKeyNode()), node)
                        .error("a key must be text. Put it in quotes");
            }
            var value = new YamlValue(file, name.getValue().strip(), lineOf(name), entry.getValueNode());
            // YAML reads {password=secret} and {password:secret} as a key with no value.
            if (value.isEmpty() && value.key.matches("(?s).*[ :=].*")) {
                throw value.error("'%s' has no value. Write it as 'key: value'"
                        .formatted(value.key.replaceFirst("(?s)[ :=].*", "...")));
            }
            YamlValue earlier = entries.put(value.key, value);
            if (earlier != null) {
                throw value.error("'%s' is also in line %s. Keep one".formatted(value.key, earlier.line));
            }
        }
        return entries;
    }

    /** As {@link #entries}, with each key in lower case and with dashes, as flags are. */
    Map<String, YamlValue> entries(Set<String> known, UnaryOperator<String> advice) {
        Map<String, YamlValue> entries = new LinkedHashMap<>();
        entries().forEach((typed, value) -> {
            String name = typed.toLowerCase(Locale.ROOT).replace('_', '-').replaceFirst("^--", "");
            if (!known.contains(name)) {
                throw value.error(
                        "unknown key '%s'.%s%s".formatted(typed, Names.hint(name, known), advice.apply(name)));
            }
            if (entries.put(name, value) != null) {
                throw value.error("'%s' is there twice. Keep one".formatted(name));
            }
        });
        return entries;
    }

    /** A map of texts. Nested maps give keys with dots, as in Flink's own file. */
    Map<String, String> settings() {
        Map<String, String> settings = new LinkedHashMap<>();
        entries().forEach((name, value) -> {
            if (value.node.isRecursive()) {
                throw value.error("%s holds itself".formatted(name));
            }
            if (value.node instanceof MappingNode) {
                value.settings().forEach((inner, text) -> settings.put(name + "." + inner, text));
            } else {
                settings.put(name, value.text());
            }
        });
        return settings;
    }

    /** With the environment's value for each {@code ${env:NAME}}. */
    String text() {
        if (!(node instanceof ScalarNode scalar)) {
            throw error("%s takes one value. If that has brackets or ': ' in it, put it in quotes".formatted(key));
        }
        if (isEmpty()) {
            throw error("%s has no value. Give one, or remove the line".formatted(key));
        }
        return Pairs.expand(
                "%s in %s, line %s".formatted(key, file, line),
                scalar.getValue().strip());
    }

    /** A list, or one text as a list of one. */
    List<String> texts() {
        return node instanceof SequenceNode list
                ? list.getValue().stream()
                        .map(item -> new YamlValue(file, "an item of " + key, lineOf(item), item).text())
                        .toList()
                : List.of(text());
    }

    boolean isTrue() {
        String text = text();
        if (!text.matches("(?i)true|false|yes|no|on|off")) {
            throw error("%s takes true or false, not '%s'".formatted(key, text));
        }
        return text.matches("(?i)true|yes|on");
    }

    int number(int most) {
        String text = text();
        if (!text.matches("0*[1-9][0-9]{0,8}") || Integer.parseInt(text) > most) {
            throw error("%s takes a number from 1 to %s, not '%s'".formatted(key, most, text));
        }
        return Integer.parseInt(text);
    }

    boolean isMap() {
        return node instanceof MappingNode;
    }

    /** Runs a check of the value, and adds the line to its refusal. */
    void check(Runnable check) {
        try {
            check.run();
        } catch (IllegalArgumentException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    IllegalArgumentException error(String reason) {
        return new IllegalArgumentException(
                Failures.printable("Cannot use %s, line %s: %s".formatted(file, line, reason)));
    }

    private boolean isEmpty() {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && scalar.getValue().isEmpty();
    }

    private static int lineOf(Node node) {
        return node.getStartMark().map(Mark::getLine).orElse(0) + 1;
    }
}
