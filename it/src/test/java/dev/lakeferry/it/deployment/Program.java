package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** A child process whose output goes to a file. Closing it kills it as {@code kill -9} does. */
final class Program implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(15);
    private static final int SHOWN = 12_000;

    private final Process process;
    private final Path log;
    private int seen;

    Program(Path folder, Map<String, String> environment, Object... command) throws IOException {
        log = Files.createTempFile(Files.createDirectories(folder.resolve("logs")), "program", ".log");
        var builder = new ProcessBuilder(words(command))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment()
                .keySet()
                .removeIf(name -> name.matches("(AWS|HADOOP|FLINK|LAKEFERRY)_.*|.*JAVA.*_OPTIONS"));
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        builder.environment().put("LAKEFERRY_CACHE", "off");
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** Runs a command that must succeed, and gives its output. */
    static String run(Path folder, Object... command) throws Exception {
        return new Program(folder, Map.of(), command).ends(0);
    }

    long pid() {
        return process.pid();
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    }

    /** Waits for this exit status, and gives the output. */
    String ends(int status) throws Exception {
        try {
            assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("%s", tail())
                    .isTrue();
            assertThat(process.exitValue()).as("%s", tail()).isEqualTo(status);
            return output();
        } finally {
            close();
        }
    }

    /** Waits for the text, after the one that was last waited for. */
    void prints(String text) throws Exception {
        runsUntil("it prints " + text, () -> output().indexOf(text, seen) >= 0);
        seen = output().indexOf(text, seen) + text.length();
    }

    /** Waits for the condition, which may throw until it holds. Fails at once if the process ends first. */
    void runsUntil(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        Exception last = null;
        boolean ended = false;
        while (true) {
            try {
                if (condition.call()) {
                    return;
                }
            } catch (IOException | RuntimeException notYet) {
                last = notYet;
            }
            if (ended || System.nanoTime() - deadline > 0) {
                throw new AssertionError("Waited in vain until %s:%n%s".formatted(what, tail()), last);
            }
            ended = process.waitFor(250, TimeUnit.MILLISECONDS);
        }
    }

    private String tail() throws IOException {
        String all = output();
        return all.substring(Math.max(0, all.length() - SHOWN));
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }
}
