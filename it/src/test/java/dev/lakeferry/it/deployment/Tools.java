package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.util.function.RunnableWithException;

/** What the build made, and the programs that the tests install on first use. */
public final class Tools {
    static final Path ROOT = Path.of(System.getProperty("lakeferry.root"));
    static final Path JAR = ROOT.resolve("app/target/lakeferry.jar");
    static final Path SQL_JAR = ROOT.resolve("sql/target/lakeferry-sql.jar");

    /** These JVMs live for seconds, which the optimising compiler would not pay back. */
    static final String QUICK_JVM = "-XX:TieredStopAtLevel=1";

    /** Which of the JVMs that run these tests at once this is. */
    static final int FORK = Integer.getInteger("lakeferry.fork", 0);

    private static final Path HOME = ROOT.resolve("it/target/tools");
    private static Path launcher;

    private Tools() {}

    /** The folder of one conda-forge package, without its dependencies. */
    static Path conda(String name, String version) throws Exception {
        Path prefix = HOME.resolve(name + "-" + version);
        Path installed = prefix.resolve("installed");
        fetchIfMissing(installed, () -> {
            FileUtils.deleteDirectory(prefix.toFile());
            Program.run(
                    HOME,
                    "micromamba",
                    "create",
                    "-y",
                    "--no-deps",
                    "-p",
                    prefix,
                    "--override-channels",
                    "-c",
                    "conda-forge",
                    name + "=" + version);
            Files.createFile(installed);
        });
        return prefix;
    }

    /** The launcher in the unpacked tarball. */
    static Path launcher() throws Exception {
        if (launcher == null) {
            Path folder = HOME.resolve("un packed " + FORK);
            FileUtils.deleteDirectory(folder.toFile());
            Program.run(folder, "tar", "xzf", ROOT.resolve("app/target/lakeferry-0.1.0.tar.gz"));
            launcher = folder.resolve("lakeferry-0.1.0/lakeferry");
        }
        return launcher;
    }

    /** A jar on the tests' class path. */
    public static Path jar(String artifact) {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of)
                .filter(entry -> entry.getFileName().toString().startsWith(artifact + "-"))
                .findFirst()
                .orElseThrow();
    }

    /** A jar in Maven's repository, which is fetched if it is missing. */
    static Path artifact(String group, String name, String version) throws Exception {
        Path jar = repository().resolve("%s/%s/%s/%2$s-%3$s.jar".formatted(group.replace('.', '/'), name, version));
        fetchIfMissing(
                jar,
                () -> maven(
                        HOME,
                        repository(),
                        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:get",
                        "-Dtransitive=false",
                        "-Dartifact=" + String.join(":", group, name, version)));
        return jar;
    }

    /** The jars that a project in {@code it/fixtures} depends on. */
    static List<Path> classpath(String fixture) throws Exception {
        Path list = HOME.resolve(fixture).resolve("target/classpath.txt");
        fetchIfMissing(
                list,
                () -> maven(
                        copy("it/fixtures/" + fixture, HOME.resolve(fixture)),
                        repository(),
                        "dependency:build-classpath"));
        return Stream.of(Files.readString(list).split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    /** A jar of these classes alone. */
    static Path jarOf(Path jar, Class<?>... classes) throws IOException {
        try (var out = new JarOutputStream(Files.newOutputStream(jar), new Manifest())) {
            for (Class<?> type : classes) {
                String entry = type.getName().replace('.', '/') + ".class";
                out.putNextEntry(new JarEntry(entry));
                try (InputStream in = type.getResourceAsStream("/" + entry)) {
                    in.transferTo(out);
                }
            }
        }
        return jar;
    }

    /** Copies a folder of the checkout, without what was built in it. */
    static Path copy(String folder, Path to) throws IOException {
        FileUtils.copyDirectory(
                ROOT.resolve(folder).toFile(),
                to.toFile(),
                file -> !file.getName().matches("target|\\.git"));
        return to;
    }

    static String maven(Path project, Path repository, Object... arguments) throws Exception {
        return Program.run(project, "mvn", "-B", "-q", "-Dmaven.repo.local=" + repository, words(arguments));
    }

    static Path repository() {
        return Path.of(System.getProperty("lakeferry.repository"));
    }

    /** One fork at a time, since they share this folder and the package caches. */
    private static synchronized void fetchIfMissing(Path result, RunnableWithException fetch) throws Exception {
        Path lock = Files.createDirectories(HOME).resolve("lock");
        try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock ignored = channel.lock()) {
            if (!Files.exists(result)) {
                fetch.run();
            }
        }
    }
}
