package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.model.FileTask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

/** Fetches the next few small files of a split while one is read, so that their waits for the store overlap. */
final class ReadAhead {
    private static final int FILES = 8;

    private final TableFiles files;
    private final List<FileTask> tasks;
    private final IntPredicate needed;
    private final Map<Integer, SourceFile> fetching = new HashMap<>();
    private int next;

    /** @param needed tells by its index whether a task's file will be read */
    ReadAhead(TableFiles files, List<FileTask> tasks, IntPredicate needed) {
        this.files = files;
        this.tasks = tasks;
        this.needed = needed;
    }

    /** They end by themselves when idle, so nobody has to close them. */
    static ExecutorService newThreads() {
        var threads = new ThreadPoolExecutor(
                FILES,
                FILES,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new ExecutorThreadFactory("lakeferry-read-ahead"));
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    /** A task's file. Indexes must rise from call to call. */
    SourceFile take(int index) {
        SourceFile file = fetching.remove(index);
        for (next = Math.max(next, index + 1); next < tasks.size() && fetching.size() < FILES; next++) {
            if (needed.test(next)) {
                fetching.put(next, files.fetch(tasks.get(next).file()));
            }
        }
        return file == null ? files.input(tasks.get(index).file()) : file;
    }
}
