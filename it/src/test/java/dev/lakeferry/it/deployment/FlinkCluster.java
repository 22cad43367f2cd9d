package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Flink distribution as it ships, and its processes on loopback. */
final class FlinkCluster implements AutoCloseable {
    /** conda-forge has the jars and the scripts in two packages, and not the scripts of every release. */
    enum Release {
        FLINK_1_20("1.20.1", "1.20.0"),
        FLINK_2_1("2.1.0", "2.1.0"),
        FLINK_2_2("2.2.0", "2.1.0"),
        /** It has none of this release, whose modules come from Maven. */
        FLINK_2_3("2.3.0", "2.1.0");

        final String jars;
        final String scripts;

        Release(String jars, String scripts) {
            this.jars = jars;
            this.scripts = scripts;
        }
    }

    private final Path home;
    private final Release release;
    private final Map<String, String> environment;
    private final int restPort = Loopback.freePort();
    private final List<Program> programs = new ArrayList<>();
    private Program jobManager;

    FlinkCluster(Path home, Release release, int slots, Map<String, String> environment) throws Exception {
        this.home = Files.createDirectories(home);
        this.environment = environment;
        this.release = release;
        boolean fromMaven = release == Release.FLINK_2_3;
        Path jars = pyflink(Tools.conda("apache-flink-libraries", fromMaven ? Release.FLINK_2_2.jars : release.jars));
        Path scripts = pyflink(Tools.conda("apache-flink", release.scripts));
        Program.run(
                home,
                "cp",
                "-R",
                scripts.resolve("bin"),
                scripts.resolve("conf"),
                jars.resolve("bin"),
                jars.resolve("lib"),
                jars.resolve("opt"),
                ".");
        if (fromMaven) {
            replaceFlink(Tools.classpath("flink-2.3"));
        }
        Path scratch = Files.createDirectory(home.resolve("scratch"));
        Path config = home.resolve("conf/config.yaml");
        String opens = Files.readAllLines(config).stream()
                .filter(line -> line.contains("all: --add-"))
                .findFirst()
                .orElseThrow()
                .replace("all:", "")
                .strip();
        Files.writeString(config, """
                env.java.opts.all: %s %s
                env.log.dir: logs
                env.pid.dir: %s
                io.tmp.dirs: %3$s
                jobmanager.bind-host: 127.0.0.1
                jobmanager.rpc.address: 127.0.0.1
                jobmanager.rpc.port: %s
                jobmanager.memory.process.size: 1600m
                taskmanager.bind-host: 127.0.0.1
                taskmanager.host: 127.0.0.1
                taskmanager.memory.process.size: 1984m
                taskmanager.memory.jvm-metaspace.size: 512m
                jobmanager.memory.jvm-metaspace.size: 512m
                taskmanager.numberOfTaskSlots: %s
                rest.address: 127.0.0.1
                rest.bind-address: 127.0.0.1
                rest.port: %s
                parallelism.default: 2
                heartbeat.interval: 2s
                pekko.ask.timeout: 3min
                client.timeout: 5min
                execution.checkpointing.dir: %s
                """.formatted(
                        opens,
                        Tools.QUICK_JVM,
                        scratch,
                        Loopback.freePort(),
                        slots,
                        restPort,
                        home.resolve("checkpoints").toUri()));
    }

    /** Keeps only the logging. The scripts look for a jar named flink-dist, which here points to the modules. */
    private void replaceFlink(List<Path> modules) throws IOException {
        try (DirectoryStream<Path> jars = Files.newDirectoryStream(home.resolve("lib"), "flink-*")) {
            for (Path jar : jars) {
                Files.delete(jar);
            }
        }
        // The client needs the Python jar beside it, but only to parse its flags.
        Files.delete(home.resolve("opt/flink-sql-client-%s.jar".formatted(Release.FLINK_2_2.jars)));
        var manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        modules.stream().map(jar -> jar.toUri().toString()).collect(Collectors.joining(" ")));
        new JarOutputStream(Files.newOutputStream(home.resolve("lib/flink-dist.jar")), manifest).close();
    }

    /** Flink orders the jars of {@code lib} by their names. */
    void addToLib(String name, Path jar) throws IOException {
        Files.copy(jar, home.resolve("lib").resolve(name));
    }

    /** Gives Flink its own S3 plug-in, for the {@link ObjectStore} at this port. */
    void addS3(int port) throws Exception {
        Path jar = Tools.artifact("org.apache.flink", "flink-s3-fs-hadoop", release.jars);
        Files.copy(jar, Files.createDirectories(home.resolve("plugins/s3")).resolve(jar.getFileName()));
        Files.write(
                home.resolve("conf/config.yaml"),
                ObjectStore.paimon(port, ObjectStore.SECRET).entrySet().stream()
                        .map(setting -> setting.getKey() + ": " + setting.getValue())
                        .toList(),
                StandardOpenOption.APPEND);
    }

    /** Runs a script through {@code sql-client.sh}, to its end, and gives the output. An error in it fails the test. */
    String sql(String script) throws Exception {
        // The client needs both, and conda-forge has only its own.
        for (String module : List.of("flink-sql-client", "flink-sql-gateway")) {
            Path jar = home.resolve("opt/%s-%s.jar".formatted(module, release.jars));
            if (!Files.exists(jar)) {
                Files.copy(Tools.artifact("org.apache.flink", module, release.jars), jar);
            }
        }
        Path file = Files.writeString(Files.createTempFile(home, "script", ".sql"), """
            SET 'sql-client.execution.result-mode' = 'tableau';
            SET 'sql-client.verbose' = 'true';
            """ + script);
        String output = start("sql-client.sh", "--history", home.resolve("history"), "-f", file)
                .ends(0);
        assertThat(output).doesNotContain("[ERROR]", "Exception");
        return output;
    }

    /** Starts a session cluster, and gives its TaskManagers. */
    List<Program> startSession(int taskManagers) throws Exception {
        jobManager = start("jobmanager.sh", "start-foreground");
        List<Program> started = new ArrayList<>();
        for (int i = 0; i < taskManagers; i++) {
            started.add(startTaskManager());
        }
        jobManager.runsUntil(
                "the TaskManagers join",
                () -> json("/overview").get("taskmanagers").asInt() == taskManagers);
        return started;
    }

    Program startTaskManager() throws IOException {
        return start("taskmanager.sh", "start-foreground");
    }

    /** Runs a command of the jar in application mode, to its end, and gives the JobManager's output. */
    String application(Object... arguments) throws Exception {
        Path jar = Files.createDirectories(home.resolve("usrlib")).resolve("lakeferry.jar");
        if (!Files.exists(jar)) {
            Files.copy(Tools.JAR, jar);
        }
        try (Program taskManager = startTaskManager()) {
            return start(
                            "standalone-job.sh",
                            "start-foreground",
                            "--job-classname",
                            "dev.lakeferry.app.ClusterMain",
                            words(arguments))
                    .ends(0);
        }
    }

    /** {@code flink run}, to its end. */
    String run(Object... arguments) throws Exception {
        return start("flink", "run", words(arguments)).ends(0);
    }

    /** {@code flink run --detached}, which gives the job's id. */
    String submit(Object... arguments) throws Exception {
        String output = run("--detached", words(arguments));
        Matcher id = Pattern.compile("JobID (\\w{32})").matcher(output);
        assertThat(id.find()).as(output).isTrue();
        assertThat(output).doesNotContain("Exception");
        return id.group(1);
    }

    /** Waits for a condition that the job is to bring about. */
    void await(String job, String what, Callable<Boolean> condition) throws Exception {
        jobManager.runsUntil(what, () -> {
            assertThat(json("/jobs/" + job).get("state").asText())
                    .as("%s", get("/jobs/" + job + "/exceptions"))
                    .isNotEqualTo("FAILED");
            return condition.call();
        });
    }

    /** Stops the job with a savepoint in the folder, and gives the savepoint's path. */
    String stop(String job, Path folder) throws Exception {
        return stop(job, folder.toUri());
    }

    String stop(String job, URI folder) throws Exception {
        String started = Loopback.post(
                restPort, "/jobs/%s/stop".formatted(job), "{\"targetDirectory\": \"%s\"}".formatted(folder));
        String request = "/jobs/%s/savepoints/%s"
                .formatted(
                        job,
                        new ObjectMapper().readTree(started).get("request-id").asText());
        await(job, "the savepoint is taken", () -> json(request).hasNonNull("operation"));
        JsonNode outcome = json(request).get("operation");
        assertThat(outcome.has("location")).as("%s", outcome).isTrue();
        return outcome.get("location").asText();
    }

    String get(String path) throws IOException, InterruptedException {
        return Loopback.get(restPort, path);
    }

    JsonNode json(String path) throws IOException, InterruptedException {
        return new ObjectMapper().readTree(get(path));
    }

    private Program start(String script, Object... arguments) throws IOException {
        var program = new Program(home, environment, home.resolve("bin").resolve(script), words(arguments));
        programs.add(program);
        return program;
    }

    private static Path pyflink(Path prefix) throws IOException {
        try (Stream<Path> found =
                Files.find(prefix, 4, (path, attributes) -> attributes.isDirectory() && path.endsWith("pyflink"))) {
            return found.findFirst().orElseThrow();
        }
    }

    @Override
    public void close() {
        programs.forEach(Program::close);
    }
}
