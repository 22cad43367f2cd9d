package dev.lakeferry.app.cli;

import dev.lakeferry.common.Locations;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads settings of the form {@code key=value}. No message shows a value, which may be a secret. */
final class Pairs {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{env:([^}]*)}");

    private Pairs() {}

    /** Splits each at its first equals sign. */
    static Map<String, String> parse(String flag, List<String> typed) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : typed) {
            int split = pair.indexOf('=');
            if (split < 1) {
                throw new IllegalArgumentException(
                        "%s takes key=value. Give it a key, an equals sign and a value, with no space between them"
                                .formatted(flag));
            }
            pairs.put(
                    pair.substring(0, split).strip(), pair.substring(split + 1).strip());
        }
        return pairs;
    }

    /** Those of a properties file; none if there is no file. */
    static Map<String, String> read(String flag, @Nullable String file) {
        Map<String, String> settings = new HashMap<>();
        if (file != null) {
            var properties = new Properties();
            try {
                // Properties would take a byte order mark for a part of the first key.
                properties.load(new StringReader(
                        Files.readString(Path.of(Locations.normalize(file))).replace("\uFEFF", "")));
            } catch (IOException | IllegalArgumentException e) {
                throw new IllegalStateException(
                        "Cannot read %s-file %s (%s). Give a properties file in UTF-8."
                                .formatted(flag, file, e.getClass().getSimpleName()),
                        e);
            }
            properties
                    .stringPropertyNames()
                    .forEach(
                            key -> settings.put(key, properties.getProperty(key).strip()));
        }
        return settings;
    }

    /** Puts the environment's value in place of each {@code ${env:NAME}}. */
    static String expand(String setting, String value) {
        return VARIABLE.matcher(value).replaceAll(match -> {
            String found = System.getenv(match.group(1));
            if (found == null) {
                throw new IllegalStateException("Cannot set %s: the environment has no variable %s. Export it."
                        .formatted(setting, match.group(1)));
            }
            return Matcher.quoteReplacement(found);
        });
    }
}
