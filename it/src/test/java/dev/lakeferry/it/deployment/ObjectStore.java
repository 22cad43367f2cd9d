package dev.lakeferry.it.deployment;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** SeaweedFS on loopback, as an S3 that checks signatures and has the bucket {@code lake}. */
public final class ObjectStore implements AutoCloseable {
    public static final String SECRET = "planted-secret-store-key";
    static final String USER = "planted-user";

    private final Map<String, Integer> ports = new HashMap<>();
    private final Program weed;

    public ObjectStore(Path folder) throws Exception {
        Path users =
                Files.writeString(Files.createDirectories(folder).resolve("users.json"), """
                {"identities": [{"name": "%s", "credentials": [{"accessKey": "%1$s", "secretKey": "%s"}],
                  "actions": ["Admin", "Read", "Write", "List", "Tagging"]}]}
                """.formatted(USER, SECRET));
        List<String> flags = new ArrayList<>();
        for (String server : List.of("master", "volume", "filer", "s3")) {
            ports.put(server, Loopback.freePort());
            flags.add("-%s.port=%s".formatted(server, ports.get(server)));
            flags.add("-%s.port.grpc=%s".formatted(server, Loopback.freePort()));
        }
        weed = new Program(
                folder,
                Map.of(),
                Tools.conda("seaweedfs", "4.18").resolve("bin/weed"),
                "server",
                "-s3",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-s3.ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-s3.port.iceberg=0",
                "-dir=" + folder,
                "-s3.config=" + users,
                "-master.volumeSizeLimitMB=64",
                "-volume.max=100",
                "-volume.minFreeSpace=100MiB",
                flags);
        try {
            weed.runsUntil("the bucket is made", () -> Loopback.post(ports.get("filer"), "/buckets/lake/", "") != null);
            weed.runsUntil("S3 answers", () -> Loopback.get(port(), "/status") != null);
        } catch (Exception | AssertionError e) {
            weed.close();
            throw e;
        }
    }

    public int port() {
        return ports.get("s3");
    }

    /** Iceberg's settings for this store, as reached at a port. */
    public static Map<String, String> iceberg(int port) {
        return Map.of(
                "io-impl",
                "org.apache.iceberg.aws.s3.S3FileIO",
                "client.region",
                "us-east-1",
                "s3.endpoint",
                "http://127.0.0.1:" + port,
                "s3.path-style-access",
                "true",
                "s3.access-key-id",
                USER,
                "s3.secret-access-key",
                SECRET);
    }

    /** Paimon's settings for this store, as reached at a port, and more keys and values. */
    public static Map<String, String> paimon(int port, String secret, String... more) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "s3.endpoint",
                "http://127.0.0.1:" + port,
                "s3.endpoint.region",
                "us-east-1",
                "s3.path.style.access",
                "true",
                "s3.access-key",
                USER,
                "s3.secret-key",
                secret));
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return settings;
    }

    @Override
    public void close() {
        weed.close();
    }
}
