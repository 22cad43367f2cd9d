package dev.lakeferry.app.cli;

import dev.lakeferry.common.Locations;
import dev.lakeferry.sync.TableSync;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that name the two tables. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TableFlags {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{env:([^}]*)}");

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--from",
            required = true,
            paramLabel = "SRC",
            description = "The Iceberg table: a folder, a metadata.json, or db.table in the catalog of --from-conf.")
    String from;

    @Option(
            names = "--to",
            required = true,
            paramLabel = "DST",
            description =
                    "The Paimon table: a folder such as warehouse/default.db/t, or db.table in the catalog of --to-conf.")
    String to;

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

    /** A builder for these two tables. */
    TableSync.Builder builder() {
        return TableSync.between(from, to)
                .sourceSettings(settings("--from-conf", fromFile, fromConf))
                .targetSettings(settings("--to-conf", toFile, toConf));
    }

    /** Splits each {@code key=value} at its first equals sign. */
    static Map<String, String> pairs(CommandSpec spec, String flag, List<String> typed) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : typed) {
            int split = pair.indexOf('=');
            if (split < 1) {
                throw new ParameterException(
                        spec.commandLine(),
                        "%s takes key=value, and '%s' is not that"
                                .formatted(flag, pair.replaceFirst("(?s)[ :=].*", "...")));
            }
            pairs.put(
                    pair.substring(0, split).strip(), pair.substring(split + 1).strip());
        }
        return pairs;
    }

    private Map<String, String> settings(String flag, @Nullable String file, List<String> typed) {
        Map<String, String> settings = new HashMap<>();
        if (file != null) {
            var properties = new Properties();
            try {
                // Properties would take a byte order mark for a part of the first key.
                properties.load(new StringReader(
                        Files.readString(Path.of(Locations.normalize(file))).replace("\uFEFF", "")));
            } catch (IOException | IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "Cannot read %s-file %s (%s). Give a properties file in UTF-8."
                                .formatted(flag, file, e.getClass().getSimpleName()),
                        e);
            }
            properties
                    .stringPropertyNames()
                    .forEach(
                            key -> settings.put(key, properties.getProperty(key).strip()));
        }
        settings.putAll(pairs(spec, flag, typed));
        settings.replaceAll((key, value) -> VARIABLE.matcher(value).replaceAll(match -> {
            String found = System.getenv(match.group(1));
            if (found == null) {
                throw new IllegalArgumentException("Cannot set %s %s: the environment has no variable %s. Export it."
                        .formatted(flag, key, match.group(1)));
            }
            return Matcher.quoteReplacement(found);
        }));

        return settings;
    }
}
