package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.bench.Contender.Job;
import dev.lakeferry.it.bench.Result.Run;
import dev.lakeferry.it.bench.Work.Change;
import dev.lakeferry.it.bench.Work.Size;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs a work in JVMs that stay alive from run to run. Nothing else runs while one is timed. */
final class Loads {
    private final Work work;
    private final Sources sources;
    private final Path folder;
    private final Path target;

    Loads(Work work, Sources sources, Path folder) {
        this.work = work;
        this.sources = sources;
        this.folder = folder;
        this.target = folder.resolve("target");
    }

    /** Ours and stock take turns, and each new pair of JVMs changes who goes first. */
    Result inPairs() throws IOException {
        Source source = unchanged(work.size());
        Path loaded = work.change() == Change.UPSERT_AFTER_LOAD ? load(source) : null;
        source = source.after(work.change());
        List<Run> ours = new ArrayList<>();
        List<Run> stock = new ArrayList<>();
        for (int pair = 0; pair < (work.shape() == Shape.MIXED ? Settings.FORKS : 1); pair++) {
            try (Fork ourJvm = ourJvm();
                    var stockJvm = new Fork(Fork.stock(), folder)) {
                for (int turn = 0; turn < 2 * (1 + Settings.WARM); turn++) {
                    if ((pair + turn) % 2 == 0) {
                        stock.add(run(stockJvm, turn < 2, source, null));
                    } else {
                        ours.add(run(ourJvm, turn < 2, source, loaded));
                    }
                }
            }
        }
        return Result.of("", ours, stock);
    }

    /**
     * One JVM warms up on the base table, loads it again, and then the grown one, each after a full collection. The code
     * that opens a file gets warm only on the small files, so it warms up on those too.
     */
    Result againstBase() throws IOException {
        Source base = unchanged(Size.BASE).after(work.change());
        Source grown = unchanged(work.size()).after(work.change());
        try (Fork jvm = ourJvm()) {
            Run warmUp = run(jvm, true, base, null);
            if (work.size() == Size.SMALL_FILES) {
                run(jvm, false, grown, null);
            }
            jvm.ask(LiveHeap.COLLECT);
            Run onBase = run(jvm, false, base, null);
            jvm.ask(LiveHeap.COLLECT);
            return Result.of(
                    Report.format("%,d files", work.size().files),
                    List.of(run(jvm, false, grown, null)),
                    List.of(warmUp, onBase));
        }
    }

    private Source unchanged(Size size) throws IOException {
        Source source = sources.get(work.shape(), size, work.change());
        return work.change() == Change.NONE ? source : source.branchOff(folder.resolve("source-" + size));
    }

    private Path load(Source source) throws IOException {
        Path loaded = folder.resolve("loaded");
        Targets.create(loaded, source, work.keyed());
        try (Fork jvm = ourJvm()) {
            jvm.ask(source.request(Job.MIRROR, loaded));
        }
        return loaded;
    }

    /** The target starts as a copy of {@code loaded}, or empty if that is null. */
    private Run run(Fork jvm, boolean cold, Source source, Path loaded) throws IOException {
        if (loaded != null) {
            copy(loaded);
        } else if (work.job().writes()) {
            Targets.create(target, source, work.keyed(), work.change().targetOptions());
        }
        Usage.awaitIdle();
        long[] reply = jvm.ask(source.request(work.job(), target));
        long output = 0;
        if (work.job() == Job.READ) {
            assertThat(reply[4]).as("the checksum of the read").isEqualTo(source.checksum());
        } else if (work.job() == Job.SQL_SCAN) {
            assertThat(reply[4])
                    .as("the checksum of the groups")
                    .isEqualTo(Aggregate.expected(source.shape(), source.rows()));
        } else {
            output = Targets.checkAndDelete(target, source);
        }
        return new Run(cold, source.rows(), reply[0], reply[1], reply[2], reply[3], output);
    }

    private void copy(Path loaded) throws IOException {
        try (Stream<Path> files = Files.walk(loaded)) {
            for (Path file : files.toList()) {
                Files.copy(file, target.resolve(loaded.relativize(file)));
            }
        }
    }

    private Fork ourJvm() throws IOException {
        return new Fork(Fork.onOurClasspath(Ours.class), folder);
    }
}
