package dev.lakeferry.it.peer;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * A Flink with the stock Iceberg and Paimon connectors, which runs programs in forked JVMs.
 *
 * <p>To add a program, put a class with a {@code main} method in {@code it/src/peer/java/dev/lakeferry/peer}, start
 * its jobs with {@code PeerFlink.configuration()}, which keeps them on loopback, and run it:
 *
 * <pre>{@code
 * String output = Peer.FLINK_2_2.program("MyProgram").arguments(table, 4).jvmOptions("-Xmx2g").run();
 * }</pre>
 *
 * <p>The program, and the classes in that folder that it uses, are compiled on first use against this peer's jars
 * alone, so one that runs on a single peer need not compile on the other. The jars are listed in {@code it/peers}.
 * Add {@code -Dlog=INFO} to Maven's command line to have the peer log to its output.
 */
public enum Peer {
    /** Flink 1.20.3, iceberg-flink-runtime-1.20 1.11.0 and paimon-flink-1.20 1.3.1. */
    FLINK_1_20("flink-1.20"),
    /** Flink 2.2.1, iceberg-flink-runtime-2.1 1.12.0 and paimon-flink-2.2 2.1.0. */
    FLINK_2_2("flink-2.2");

    public static final Path ROOT = Path.of(System.getProperty("lakeferry.root"));
    private static final Path SOURCES = ROOT.resolve("it/src/peer/java");
    private static final String PACKAGE = "dev.lakeferry.peer.";
    private static final Map<String, Path> COMPILED = new ConcurrentHashMap<>();

    private final String module;

    Peer(String module) {
        this.module = module;
    }

    /** Prepares a run of the class with this simple name, which may also use the classes in {@code more}. */
    public PeerRun program(String name, Path... more) {
        return programOf(module, name, more);
    }

    /** The same with the jars of any module in {@code it/peers}. */
    public static PeerRun programOf(String module, String name, Path... more) {
        String jars = Stream.concat(
                        Stream.of(classpathOf(module)), Stream.of(more).map(Path::toString))
                .collect(Collectors.joining(File.pathSeparator));
        Path classes = COMPILED.computeIfAbsent(module + "/" + name, folder -> compile(module, name, folder, jars));
        return new PeerRun(classes + File.pathSeparator + jars, PACKAGE + name);
    }

    /** This peer's jars, in the form that {@code java -cp} takes. */
    public String classpath() {
        return classpathOf(module);
    }

    private static String classpathOf(String module) {
        try {
            return Files.readString(ROOT.resolve("it/peers").resolve(module).resolve("target/classpath.txt"));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot find the jars of " + module + ". Build with: -pl it -am", e);
        }
    }

    private static Path compile(String module, String name, String folder, String jars) {
        Path classes = ROOT.resolve("it/target/peers").resolve(folder);
        var messages = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        messages,
                        messages,
                        "-proc:none",
                        "-nowarn",
                        "-encoding",
                        "UTF-8",
                        "-cp",
                        jars,
                        "-sourcepath",
                        SOURCES.toString(),
                        "-d",
                        classes.toString(),
                        SOURCES.resolve((PACKAGE + name).replace('.', '/') + ".java")
                                .toString());
        if (status != 0) {
            throw new AssertionError(
                    "Cannot compile %s for %s:%n%s".formatted(name, module, messages.toString(StandardCharsets.UTF_8)));
        }
        return classes;
    }
}
