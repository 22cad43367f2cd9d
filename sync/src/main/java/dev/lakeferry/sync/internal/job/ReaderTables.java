package dev.lakeferry.sync.internal.job;

import dev.lakeferry.source.engine.ReadScope;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.sync.internal.step.JavaBytes;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncSplit;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;

/** The tables that one reader has open. It keeps those that it has read last. */
final class ReaderTables implements ReadScope {
    private static final int MOST_OPEN = 64;

    private final String[] spillFolders;
    private final Map<String, ReaderTable> tables = new LinkedHashMap<>();
    private volatile boolean cancelled;

    ReaderTables(String[] spillFolders) {
        this.spillFolders = spillFolders;
    }

    /** On the fetcher's thread. */
    synchronized SplitBatches<StepRecord> open(SyncSplit split) throws IOException {
        SyncStep.Settings settings = split.work().settings();
        ReaderTable table = tables.remove(settings.table());
        if (split.step() == null) {
            // The table's next step connects anew.
            IOUtils.closeQuietly(table);
            Iterator<SplitBatches.Batch<StepRecord>> abort = List.of(
                            SplitRun.batch(StepRecord.to(settings.channels(), settings.id(), new Signal.Abort())))
                    .iterator();
            return () -> abort.hasNext() ? abort.next() : null;
        }
        boolean begins = table == null || table.step().id() != settings.id();
        if (table == null || begins) {
            SyncStep step = JavaBytes.read(split.step().getByteArray());
            table = table == null ? new ReaderTable(step, spillFolders) : table.begin(step);
        }
        tables.put(settings.table(), table);
        if (tables.size() > MOST_OPEN) {
            IOUtils.closeQuietly(tables.remove(tables.keySet().iterator().next()));
        }
        return new SplitRun(split, table, begins);
    }

    /** A table's failures are hidden where they are turned into signals. */
    @Override
    public <T> T hidingSecrets(SupplierWithException<T, IOException> read) throws IOException {
        return read.get();
    }

    @Override
    public synchronized void cancel() {
        cancelled = true;
        tables.values().forEach(table -> table.source().cancel());
    }

    @Override
    public boolean cancelled() {
        return cancelled;
    }

    @Override
    public synchronized void close() {
        tables.values().forEach(ReaderTable::close);
    }
}
