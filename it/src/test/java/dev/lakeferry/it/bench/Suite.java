package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Work.Size;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.FileUtils;

/** Measures the chosen works one by one, and draws the report anew after each. A work that fails stops no other. */
public final class Suite {
    private Suite() {}

    /** Takes a folder for its files. */
    public static void main(String[] args) throws IOException {
        endWithParent();
        Path folder = Path.of(args[0], "work");
        var sources = new Sources(Settings.TABLES.orElse(Path.of(args[0], "tables")));
        List<Work> left = new ArrayList<>(Work.all());
        left.removeIf(work -> !Settings.ONLY.matcher(work.name()).find());
        if (left.isEmpty()) {
            System.out.println("No work is chosen, so only the report is drawn. The works are:");
            Work.all().forEach(work -> System.out.println(work.name()));
        }
        List<String> failed = new ArrayList<>();
        Files.createDirectories(Settings.OUT);
        while (!left.isEmpty()) {
            Work work = left.remove(0);
            long start = System.nanoTime();
            Result.forget(work);
            try {
                measure(work, sources, Files.createDirectories(folder)).store(work);
            } catch (Exception | AssertionError e) {
                e.printStackTrace();
                failed.add(work.name());
            }
            System.out.printf("%s took %s s%n", work.name(), (System.nanoTime() - start) / 1_000_000_000);
            Report.write();
            FileUtils.deleteDirectory(folder.toFile());
            if (Settings.TABLES.isEmpty()
                    && work.size() != null
                    && work.size() != Size.BASE
                    && left.stream().noneMatch(later -> later.size() == work.size())) {
                sources.delete(work.shape(), work.size());
            }
        }
        System.out.println(Report.write());
        failed.forEach(name -> System.out.println("Failed: " + name));
        System.exit(failed.isEmpty() ? 0 : 1);
    }

    private static Result measure(Work work, Sources sources, Path folder) throws Exception {
        return switch (work.section()) {
            case PAIRS -> new Loads(work, sources, folder).inPairs();
            case FEATURES -> new FeatureLoads(work, folder).inPairs();
            case GROWTH -> new Loads(work, sources, folder).againstBase();
            case COMMAND -> Commands.compare(work, sources.get(work.shape(), work.size()), folder);
            case FOLLOW -> Following.manyCommits(folder);
            case LATENCY -> Following.oneCommitASecond(folder);
        };
    }

    /** Leaves no process behind when Maven is stopped. */
    private static void endWithParent() {
        ProcessHandle self = ProcessHandle.current();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> self.descendants().forEach(ProcessHandle::destroyForcibly)));
        var unused = self.parent().orElseThrow().onExit().thenRun(() -> System.exit(1));
    }
}
