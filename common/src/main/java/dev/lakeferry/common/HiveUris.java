package dev.lakeferry.common;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/** Brings the {@code uri} of a Hive Metastore, as users type it, into the one form that Hive's client takes. */
@Internal
public final class HiveUris {
    private static final Pattern SERVER =
            Pattern.compile("(?i)(?:thrift://)?([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?/*");

    private HiveUris() {}

    /** Takes one server, or several with commas between. */
    public static String normalize(String uris) {
        return Stream.of(uris.split(","))
                .map(String::strip)
                .map(HiveUris::server)
                .collect(Collectors.joining(","));
    }

    private static String server(String uri) {
        Matcher parts = SERVER.matcher(uri);
        if (!parts.matches()) {
            throw new Refusal("Cannot use '%s' as the uri of a Hive Metastore. Give it as thrift://host:9083."
                    .formatted(Secrets.withoutUserInfo(uri)));
        }
        return "thrift://" + parts.group(1) + Objects.requireNonNullElse(parts.group(2), ":9083");
    }
}
