package dev.lakeferry.it.peer;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.FileUtils;

/** One run of a main class in a forked JVM. {@link Peer#program} makes one for the stock connectors. */
public final class PeerRun {
    private final String classpath;
    private final String mainClass;
    private final List<String> arguments = new ArrayList<>();
    private List<String> jvmOptions = List.of("-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    private Duration timeout = Duration.ofMinutes(4);

    public PeerRun(String classpath, String mainClass) {
        this.classpath = classpath;
        this.mainClass = mainClass;
    }

    /** Adds arguments, each as its {@code toString()}. */
    public PeerRun arguments(Object... values) {
        for (Object value : values) {
            arguments.add(value.toString());
        }
        return this;
    }

    /** Replaces the default options, which favour a quick start over speed and so do not suit a benchmark. */
    public PeerRun jvmOptions(String... options) {
        jvmOptions = List.of(options);
        return this;
    }

    public PeerRun timeout(Duration limit) {
        timeout = limit;
        return this;
    }

    /** Runs to the end and returns all that it printed. Fails with that output unless it exits with 0 in time. */
    public String run() {
        try {
            Path scratch = Files.createTempDirectory("lakeferry-peer");
            try {
                return runIn(scratch);
            } finally {
                FileUtils.deleteDirectoryQuietly(scratch.toFile());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while waiting for " + mainClass, e);
        }
    }

    /** For a caller that talks to the process while it runs, and ends it. Its errors go to its output. */
    public ProcessBuilder builder(Path scratch) {
        var builder = new ProcessBuilder(command(scratch)).redirectErrorStream(true);
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        return builder;
    }

    private String runIn(Path scratch) throws IOException, InterruptedException {
        Path log = scratch.resolve("output.txt");
        Process process = builder(scratch).redirectOutput(log.toFile()).start();
        boolean ended;
        try {
            ended = process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } finally {
            process.destroyForcibly().waitFor();
        }
        String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
        if (!ended || process.exitValue() != 0) {
            String outcome = ended ? "exited with " + process.exitValue() : "did not end within " + timeout;
            throw new AssertionError("%s %s %s. Its output:%n%s".formatted(mainClass, arguments, outcome, output));
        }
        return output;
    }

    private List<String> command(Path scratch) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + scratch,
                "-Dlog4j2.configurationFile=" + Peer.ROOT.resolve(".mvn/log4j2-test.properties"),
                "-Dlog=" + System.getProperty("log", "OFF")));
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", classpath, mainClass));
        command.addAll(arguments);
        return command;
    }
}
