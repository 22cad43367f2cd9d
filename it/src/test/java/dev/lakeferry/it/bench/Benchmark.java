package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Ours against the stock connectors. Its name keeps it out of the tests; docs/performance.md has the command. */
class Benchmark {
    /** The tests' JVM is tuned to start fast, so another one writes and checks the tables. */
    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void measure(@TempDir Path folder) throws Exception {
        Stream<String> properties = System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.matches("(bench|lakeferry)\\..*"))
                .map(name -> "-D" + name + "=" + System.getProperty(name));
        Process suite = Fork.onOurClasspath(Suite.class)
                .jvmOptions(Stream.concat(Stream.of("-Xmx3g", "-XX:+UseParallelGC"), properties)
                        .toArray(String[]::new))
                .arguments(folder)
                .builder(folder)
                .start();
        try {
            suite.inputReader(StandardCharsets.UTF_8).lines().forEach(System.out::println);
            assertThat(suite.waitFor())
                    .as("the exit status, with the failures above")
                    .isZero();
        } finally {
            suite.destroy();
        }
    }
}
