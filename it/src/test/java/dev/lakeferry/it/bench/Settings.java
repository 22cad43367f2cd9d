package dev.lakeferry.it.bench;

import dev.lakeferry.it.peer.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What the {@code bench.*} properties choose. Relative paths start at the project's root. */
final class Settings {
    static final long ROWS = Long.getLong("bench.rows", 5_000_000);
    /** The pairs of JVMs for each work on the mixed shape. */
    static final int FORKS = Integer.getInteger("bench.forks", 2);
    /** The runs of a JVM after its cold one. */
    static final int WARM = Integer.getInteger("bench.warm", 2);
    /** How often each side runs a whole command. */
    static final int COMMANDS = Integer.getInteger("bench.commands", 3);

    static final int SMALL_FILES = Integer.getInteger("bench.files", 10_000);
    static final int COMMITS = Integer.getInteger("bench.commits", 1_000);
    /** Whether the source of those commits has its snapshots expired and its files rewritten. */
    static final boolean UPKEEP = Boolean.parseBoolean(System.getProperty("bench.upkeep", "true"));

    static final int LATENCIES = Integer.getInteger("bench.latencies", 60);
    /** Is looked for in each work's name. */
    static final Pattern ONLY = Pattern.compile(System.getProperty("bench.only", ""));

    static final Path OUT = Peer.ROOT.resolve(System.getProperty("bench.out", "it/target/benchmark"));
    /** Where generated tables are kept for later invocations. */
    static final Optional<Path> TABLES = Optional.ofNullable(System.getProperty("bench.tables"))
            .map(Peer.ROOT::resolve)
            .map(Path::normalize);

    private Settings() {}

    /** Prints the results of a benchmark of its own, and keeps them in a file of this name. */
    static void publish(String name, List<String> lines) throws IOException {
        lines.forEach(System.out::println);
        Files.write(Files.createDirectories(OUT).resolve(name + ".md"), lines);
    }

    static Sources sources(Path folder) {
        return new Sources(TABLES.orElse(folder.resolve("tables")));
    }
}
