package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.flags;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.catalog.IcebergRestServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Searches for the credentials that the tests plant. */
final class Planted {
    static final String SECRET = "planted-secret";
    static final Map<String, String> ENVIRONMENT =
            Map.of("TOKEN", IcebergRestServer.TOKEN, "STORE_KEY", ObjectStore.SECRET);

    private Planted() {}

    static List<String> fromRest(int port, String table) {
        return flags("from", table, Map.of("type", "rest", "uri", "http://127.0.0.1:" + port, "token", "${env:TOKEN}"));
    }

    static void assertNotIn(Path... folders) throws IOException {
        for (Path folder : folders) {
            List<Path> files;
            try (Stream<Path> all = Files.walk(folder)) {
                files = all.filter(Files::isRegularFile).toList();
            }
            assertThat(files).as("files in %s", folder).isNotEmpty();
            for (Path file : files) {
                assertThat(Files.readString(file, StandardCharsets.ISO_8859_1)
                                .lines()
                                .filter(line -> line.contains(SECRET)))
                        .as("%s", file)
                        .isEmpty();
            }
        }
    }

    /** Searches what the web UI shows of a job and its cluster. */
    static void assertNotShown(FlinkCluster cluster, String job) throws Exception {
        for (String page : List.of("", "/config", "/plan", "/exceptions", "/accumulators", "/checkpoints")) {
            assertThat(cluster.get("/jobs/" + job + page)).doesNotContain(SECRET);
        }
        for (String page : List.of("/jobmanager/config", "/jobmanager/environment", "/taskmanagers")) {
            assertThat(cluster.get(page)).doesNotContain(SECRET);
        }
    }
}
