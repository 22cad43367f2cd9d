package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.bench.Contender.Job;
import dev.lakeferry.it.bench.Result.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Times whole processes in turns: the launcher's {@code sync --once}, and a JVM that runs one stock job. */
final class Commands {
    private final Path folder;
    private final Path target;
    private final boolean keyed;

    private Commands(Path folder, boolean keyed) {
        this.folder = folder;
        this.target = folder.resolve("target");
        this.keyed = keyed;
    }

    static Result compare(Work work, Source source, Path folder) throws Exception {
        var commands = new Commands(folder, work.keyed());
        Launcher.warmUp(folder);
        List<Run> ours = new ArrayList<>();
        List<Run> stock = new ArrayList<>();
        for (int round = 0; round < Settings.COMMANDS; round++) {
            stock.add(commands.time(Fork.builder(Fork.stock(), folder), source, true));
            ours.add(commands.launch(source));
            assertThat(Files.readString(commands.log()))
                    .as("the output of a timed run")
                    .doesNotContain("Building ");
        }
        return Result.of("", ours, stock);
    }

    private Run launch(Source source) throws Exception {
        return time(Launcher.of(folder, "2g", Ours.sync("--once", source.table().location(), target)), source, false);
    }

    /** CPU time and memory are the last that were seen, at most 50 ms before the end. */
    private Run time(ProcessBuilder builder, Source source, boolean takesRequest) throws Exception {
        Targets.create(target, source, keyed);
        Usage.awaitIdle();
        long start = System.nanoTime();
        Process process = Fork.start(builder.redirectOutput(log().toFile()));
        if (takesRequest) {
            Fork.send(process, source.request(Job.MIRROR, target));
        }
        process.getOutputStream().close();
        long cpu = 0;
        long peak = 0;
        while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
            cpu = Math.max(cpu, Usage.cpuMillis(process.toHandle()));
            peak = Math.max(peak, Usage.peakBytes(process.toHandle()));
        }
        long millis = (System.nanoTime() - start) / 1_000_000;
        assertThat(process.exitValue())
                .as("the exit status after: %s", Files.readString(log()))
                .isZero();
        return new Run(true, source.rows(), millis, cpu, peak, 0, Targets.checkAndDelete(target, source));
    }

    private Path log() {
        return folder.resolve("output.txt");
    }
}
