package dev.lakeferry.it.bench;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.it.sync.Mirrors;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.apache.paimon.table.FileStoreTable;

/** Commits one upsert a second beside a running {@code sync}, and prints how long each took to show in the target. */
public final class Latency {
    private static final int WARM_UP = 10;

    private Latency() {}

    /** Takes a folder and the number of commits to measure. */
    public static void main(String[] args) {
        var source = TestTable.orders(Path.of(args[0], "source"));
        Path target = Path.of(args[0], "target");
        source.append(0, 100_000);
        new Thread(() -> Lakeferry.commandLine(true)
                        .execute("sync", "--interval=500ms", "--from", source.location(), "--to", target.toString()))
                .start();
        Mirrors.await(() -> Files.exists(target.resolve("snapshot/LATEST")));
        FileStoreTable table = PaimonTables.load(target);
        var random = new Random(1);
        for (int commit = -WARM_UP; commit < Integer.parseInt(args[1]); commit++) {
            // The jitter keeps the commits from falling into step with the interval.
            long next = System.nanoTime() + (750 + random.nextInt(500)) * 1_000_000L;
            long first = random.nextInt(99_000);
            Long snapshot = source.upsert(source.range(first, first + 1_000, "commit " + commit));
            long committed = System.nanoTime();
            Mirrors.await(() -> snapshot.equals(Mirrors.recorded(table)));
            if (commit >= 0) {
                System.out.println("LATENCY " + (System.nanoTime() - committed) / 1_000_000);
            }
            LockSupport.parkNanos(next - System.nanoTime());
        }
        System.exit(Mirrors.rows(table).equals(Mirrors.plain(source.rows())) ? 0 : 1);
    }
}
