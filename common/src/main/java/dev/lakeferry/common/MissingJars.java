package dev.lakeferry.common;

import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

/** Knows the failures that mean an optional jar is absent, which each library words in its own way. */
@Internal
public final class MissingJars {
    private static final Pattern S3 = Pattern.compile("No FileSystem for scheme \"s3|S3AFileSystem not found"
            + "|(NoClassDefFoundError|ClassNotFoundException): software.amazon.awssdk");

    private MissingJars() {}

    /**
     * Throws a {@link Refusal} that names the jar, if that is what the failure comes from.
     *
     * @param failure must hold no secret
     * @param s3Jars what this kind of table needs on S3
     */
    public static void check(Throwable failure, String table, String s3Jars) {
        String trace = ExceptionUtils.stringifyException(failure);
        if (trace.contains("No suitable driver")) {
            throw new Refusal(
                    "Cannot open %s: no JDBC driver takes its catalog's uri. Add the driver's jar, such as org.postgresql:postgresql, to LAKEFERRY_CLASSPATH or to the cluster's lib folder."
                            .formatted(table),
                    failure);
        }
        if (S3.matcher(trace).find()) {
            throw new Refusal(
                    "Cannot open %s: S3 needs %s. Add it to LAKEFERRY_CLASSPATH, or to the job with 'flink run -C'."
                            .formatted(table, s3Jars),
                    failure);
        }
    }
}
