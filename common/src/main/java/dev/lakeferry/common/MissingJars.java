package dev.lakeferry.common;

import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

/** Knows the failures that mean an optional jar is absent, which each library words in its own way. */
@Internal
public final class MissingJars {
    private static final Pattern S3 = Pattern.compile("No FileSystem for scheme \"s3|S3AFileSystem not found"
            + "|(NoClassDefFoundError|ClassNotFoundException): software.amazon.awssdk");

    private static final String ABSENT = "(NoClassDefFoundError|ClassNotFoundException): ";
    private static final Pattern HIVE = Pattern.compile(ABSENT + "org.apache.(hadoop.hive|thrift)");
    // With no address, Hive's client starts a metastore of its own, whose jars are left out.
    private static final Pattern EMBEDDED_METASTORE = Pattern.compile(ABSENT + "javax.jdo");
    private static final Pattern GLUE = Pattern.compile(ABSENT + "software.amazon.awssdk.services.glue");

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
        if (HIVE.matcher(trace).find()) {
            throw new Refusal(
                    "Cannot open %s: a Hive Metastore needs Hive's client. Build hive/target/lakeferry-hive.jar with 'mvn -f hive/pom.xml' in Lakeferry's folder, and add it to LAKEFERRY_CLASSPATH, or to the job with 'flink run -C'."
                            .formatted(table),
                    failure);
        }
        if (EMBEDDED_METASTORE.matcher(trace).find()) {
            throw new Refusal(
                    "Cannot open %s: its catalog's settings name no Hive Metastore. Add uri=thrift://host:9083."
                            .formatted(table),
                    failure);
        }
        if (GLUE.matcher(trace).find()) {
            throw new Refusal(
                    "Cannot open %s: Glue needs the jar org.apache.iceberg:iceberg-aws-bundle:1.12.0. Add it to LAKEFERRY_CLASSPATH, or to the job with 'flink run -C'."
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
