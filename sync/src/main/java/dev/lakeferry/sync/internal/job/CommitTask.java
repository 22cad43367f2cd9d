package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.lineage.AbandonedFiles;
import dev.lakeferry.sync.internal.lineage.FileChanges;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.LoadBranch;
import dev.lakeferry.sync.internal.table.SavedLoad;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gathers what the other tasks have made of one step, and saves or commits it at the end of each part. */
final class CommitTask implements StepTask {
    private static final Logger LOG = LoggerFactory.getLogger(CommitTask.class);

    private final SyncStep step;
    private final JobCounters counters;
    private final CommitMetrics metrics;
    private FileChanges changes = new FileChanges();
    private @Nullable SavedLoad saved;
    private @Nullable OpenTable target;
    private long rows;
    private long keys;
    private boolean unmappedFiles;

    CommitTask(SyncStep step, JobCounters counters, CommitMetrics metrics) {
        this.step = step;
        this.counters = counters;
        this.metrics = metrics;
        this.saved = step.base().saved();
        this.rows = saved == null ? 0 : saved.rows();
        this.unmappedFiles = step.to().unmappedFiles();
    }

    @Override
    public void accept(WriterInput input) {
        if (input.signal instanceof Signal.Read read) {
            rows += read.rows();
            unmappedFiles |= read.unmappedFiles();
            counters.add(read);
            metrics.add(read);
        } else if (input.signal instanceof Signal.Keys distinct) {
            keys += distinct.count();
        } else {
            changes.addAll((FileChanges) requireNonNull(input.signal));
        }
    }

    @Override
    public List<Serializable> end(Signal.EndOfPart end) throws Exception {
        if (end.action() == Signal.Action.WAVE) {
            return List.of();
        }
        IOUtils.closeQuietly(target);
        target = step.sync().request().target().load();
        step.sync().checkSame(target);
        if (end.action() == Signal.Action.SAVE) {
            var next = new SavedLoad(
                    UUID.randomUUID().toString(),
                    step.base().positionId(),
                    step.to().with(0, unmappedFiles),
                    end.cursor(),
                    end.bytes(),
                    rows);
            new LoadCommitter(step, table()).save(saved, next, take());
            saved = next;
        } else {
            commit();
        }
        return List.of();
    }

    private void commit() throws Exception {
        FileStoreTable table = table();
        long duplicates = step.span().load() && !step.sync().key().isEmpty()
                ? rows - keys
                : step.to().duplicates();
        step.sync().checkDuplicates(duplicates, step.schema());
        long start = System.nanoTime();
        FileChanges all = saved == null ? take() : new LoadCommitter(step, table).whole(saved);
        TargetState before = new StepCommitter(step, table).publish(step.to().with(duplicates, unmappedFiles), all);
        metrics.committed(Commits.bytes(all.written()), System.nanoTime() - start);
        if (step.base().first() || saved != null) {
            tidy(table, before, all);
        }
        if (step.sync().request().once()) {
            Commits.tagEndOfInput(table);
        }
    }

    /** The step is in the table, so a failure here must not undo it. */
    private void tidy(FileStoreTable table, TargetState before, FileChanges committed) {
        try {
            var branch = new LoadBranch(table);
            boolean loaded = branch.exists();
            if (loaded) {
                branch.drop();
            }
            AbandonedFiles.delete(
                    table,
                    before,
                    step.attempt(table),
                    committed.written(),
                    loaded || step.span().load(),
                    saved != null);
        } catch (IOException | RuntimeException e) {
            LOG.warn(
                    "Cannot delete what earlier tries left in {}.",
                    step.sync().request().target(),
                    step.sync().request().hideSecrets(e));
        }
    }

    /** Files that were offered for a commit may be in the table, even if that seemed to fail. So they are never discarded. */
    private FileChanges take() {
        FileChanges taken = changes;
        changes = new FileChanges();
        return taken;
    }

    private FileStoreTable table() throws IOException {
        if (target == null) {
            target = step.sync().request().target().load();
        }
        return target.withSchema(step.schema()).table();
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(() -> {
            if (!changes.written().isEmpty()) {
                changes.discard(table());
            }
        });
        IOUtils.closeQuietly(target);
    }
}
