package dev.lakeferry.it.bench;

import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A JVM that answers each line of input with a line of figures, and is idle in between. */
final class Fork implements AutoCloseable {
    static final String[] JVM = {"-Xmx2g", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"};

    private final ProcessBuilder builder;
    private Process process;

    /** The JVM starts with the first request. */
    Fork(PeerRun program, Path folder) throws IOException {
        this(builder(program, folder));
    }

    Fork(ProcessBuilder builder) {
        this.builder = builder;
    }

    static PeerRun onOurClasspath(Class<?> main) {
        return new PeerRun(System.getProperty("java.class.path"), main.getName());
    }

    static PeerRun stock(Path... jars) {
        return Peer.FLINK_2_2.program(
                "StockContender",
                Stream.concat(Stream.of(Peer.ROOT.resolve("it/target/test-classes")), Stream.of(jars))
                        .toArray(Path[]::new));
    }

    static ProcessBuilder builder(PeerRun program, Path folder) throws IOException {
        return program.jvmOptions(JVM).builder(Files.createTempDirectory(folder, "jvm"));
    }

    /** Starts a process that is killed if it hangs. */
    static Process start(ProcessBuilder builder) throws IOException {
        Process process = builder.start();
        var unused = process.onExit()
                .completeOnTimeout(process, 30, TimeUnit.MINUTES)
                .thenAccept(late -> late.toHandle().destroyForcibly());
        return process;
    }

    static void send(Process process, String request) throws IOException {
        process.getOutputStream().write((request + "\n").getBytes(StandardCharsets.UTF_8));
        process.getOutputStream().flush();
    }

    long[] ask(String request) throws IOException {
        if (process == null) {
            process = start(builder);
        }
        send(process, request);
        var output = new StringBuilder();
        BufferedReader lines = process.inputReader(StandardCharsets.UTF_8);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (line.startsWith(Contender.REPLY)) {
                return Stream.of(line.split(" ", -1))
                        .skip(1)
                        .mapToLong(Long::parseLong)
                        .toArray();
            }
            output.append(line).append('\n');
        }
        throw new AssertionError(
                "The JVM ended, or was out of time, during '%s'. Its output:%n%s".formatted(request, output));
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }
}
