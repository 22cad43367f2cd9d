package dev.lakeferry.sink.internal.paimon;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Collections;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.sink.CommitMessageSerializer;

/**
 * Judges the Paimon on the classpath, once for each class loader. The release that the sink was built with passes at
 * once. Any other passes if it has all that the sink uses.
 */
@Internal
public final class PaimonRelease {
    /** The newest layout of a commit message that the sink can check, and so keep in state. */
    public static final int NEWEST_MESSAGE_VERSION = 14;

    private static final String BUILT_WITH = "2.1.0";
    private static final String VERSION_FILE = "META-INF/paimon-core.full-version";
    private static final String ENGINE = "dev.lakeferry.sink.engine.";
    private static final String FAST_CLASSES = ".*\\.(internal\\.(sort|parquet)\\..*|engine\\.FastParts.*)";

    private static final String VERSION = version();
    private static final Optional<String> LACKS =
            missing("dev.lakeferry.sink.PaimonSink", false).or(PaimonRelease::newerMessages);

    private PaimonRelease() {}

    /** Refuses a Paimon that the sink cannot run on. Call it before any class that uses Paimon is loaded. */
    public static void requireSupported() {
        LACKS.or(() -> PaimonField.missing(PaimonField.Use.SAFETY)).ifPresent(lacking -> {
            throw new Refusal(
                    "Cannot run on the Paimon on the classpath (%s, in %s): it lacks %s. Use Paimon %s, and take any other off the classpath."
                            .formatted(VERSION, home(), lacking, BUILT_WITH));
        });
    }

    /** What this Paimon lacks of the classes and fields that only the fast paths use. */
    public static Optional<String> lacksForFastPaths() {
        return PaimonField.missing(PaimonField.Use.SPEED).or(() -> missing(ENGINE + "FastParts", true));
    }

    private static Optional<String> missing(String root, boolean fast) {
        return VERSION.equals(BUILT_WITH)
                ? Optional.empty()
                : PaimonLinks.missing(
                        root, type -> !type.equals(PaimonField.class.getName()) && type.matches(FAST_CLASSES) == fast);
    }

    private static Optional<String> newerMessages() {
        return VERSION.equals(BUILT_WITH) || new CommitMessageSerializer().getVersion() <= NEWEST_MESSAGE_VERSION
                ? Optional.empty()
                : Optional.of("version %s of commit messages".formatted(NEWEST_MESSAGE_VERSION));
    }

    /** The jar or folder that Paimon's core is loaded from. */
    private static String home() {
        String file = Snapshot.class.getName().replace('.', '/') + ".class";
        return String.valueOf(Snapshot.class.getClassLoader().getResource(file)).replace(file, "");
    }

    /** With two Paimons on the classpath, only the file beside the loaded classes tells. */
    private static String version() {
        try {
            for (URL file : Collections.list(Snapshot.class.getClassLoader().getResources(VERSION_FILE))) {
                if (file.toString().equals(home() + VERSION_FILE)) {
                    try (InputStream in = file.openStream()) {
                        return new String(in.readAllBytes(), UTF_8).strip().replaceAll("^java-|-\\p{XDigit}+$", "");
                    }
                }
            }
            return "version unknown";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
