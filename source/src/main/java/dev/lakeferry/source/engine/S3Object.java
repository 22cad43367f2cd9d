package dev.lakeferry.source.engine;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.Preconditions;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * A source file on S3, which the store can copy with the source's client. The AWS SDK is a plug-in that Lakeferry is not compiled
 * against, so its calls are made by name.
 */
@Internal
public final class S3Object {
    private static final String SDK = "software.amazon.awssdk.services.s3.";
    private static final Pattern LOCATION = Pattern.compile("s3[an]?://([^/]+)/(.+)");

    private final InputFile file;

    private S3Object(InputFile file) {
        this.file = file;
    }

    /** Null unless Iceberg's {@code S3FileIO} gave the file. */
    static @Nullable S3Object of(InputFile file) {
        return file.getClass().getName().endsWith(".aws.s3.S3InputFile") ? new S3Object(file) : null;
    }

    public static boolean isOnS3(String location) {
        return LOCATION.matcher(location).matches();
    }

    /** Whether another object is stored as a copy would be: with no key, storage class or metadata of its own. */
    public boolean isPlain(String location) throws ReflectiveOperationException {
        Object head =
                call("headObject", "HeadObjectRequest", Map.of("bucket", part(location, 1), "key", part(location, 2)));
        return head.getClass().getMethod("ssekmsKeyId").invoke(head) == null
                && List.of("null", "STANDARD")
                        .contains(String.valueOf(
                                head.getClass().getMethod("storageClass").invoke(head)))
                && Map.of().equals(head.getClass().getMethod("metadata").invoke(head));
    }

    public void copyTo(String location) throws ReflectiveOperationException {
        call(
                "copyObject",
                "CopyObjectRequest",
                Map.of(
                        "sourceBucket", part(file.location(), 1),
                        "sourceKey", part(file.location(), 2),
                        "destinationBucket", part(location, 1),
                        "destinationKey", part(location, 2),
                        // The source's tags and metadata may steer its lifecycle.
                        "taggingDirective", "REPLACE",
                        "metadataDirective", "REPLACE"));
    }

    private Object call(String method, String type, Map<String, String> fields) throws ReflectiveOperationException {
        Method getter = file.getClass().getSuperclass().getDeclaredMethod("client");
        getter.setAccessible(true);
        Object client = getter.invoke(file);
        ClassLoader sdk = client.getClass().getClassLoader();
        Class<?> request = sdk.loadClass(SDK + "model." + type);
        Class<?> setters = sdk.loadClass(request.getName() + "$Builder");
        Object builder = request.getMethod("builder").invoke(null);
        for (Map.Entry<String, String> field : fields.entrySet()) {
            setters.getMethod(field.getKey(), String.class).invoke(builder, field.getValue());
        }
        return sdk.loadClass(SDK + "S3Client")
                .getMethod(method, request)
                .invoke(client, setters.getMethod("build").invoke(builder));
    }

    private static String part(String location, int group) {
        Matcher parts = LOCATION.matcher(location);
        Preconditions.checkArgument(parts.matches(), "%s is not on S3.", location);
        return parts.group(group);
    }
}
