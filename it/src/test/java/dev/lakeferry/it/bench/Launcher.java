package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.peer.Peer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The checkout's launcher, with a class archive that the benchmarks share. */
final class Launcher {
    private Launcher() {}

    /** Builds the jar and the archive, if either is missing or old. */
    static void warmUp(Path folder) throws Exception {
        Path log = folder.resolve("warm-up.txt");
        Process process = Fork.start(of(folder, "2g", "warm-up").redirectOutput(log.toFile()));
        assertThat(process.waitFor()).as("%s", Files.readString(log)).isZero();
    }

    static ProcessBuilder of(Path temp, String heap, String... arguments) {
        var launcher = new ProcessBuilder(Peer.ROOT.resolve("lakeferry").toString()).redirectErrorStream(true);
        launcher.command().addAll(List.of(arguments));
        launcher.environment().put("JAVA_HOME", System.getProperty("java.home"));
        launcher.environment()
                .put(
                        "LAKEFERRY_CACHE",
                        Peer.ROOT.resolve("it/target/class-archive").toString());
        launcher.environment().put("LAKEFERRY_JAVA_OPTS", "-Xmx" + heap + " -XX:+UseG1GC -Djava.io.tmpdir=" + temp);
        return launcher;
    }
}
