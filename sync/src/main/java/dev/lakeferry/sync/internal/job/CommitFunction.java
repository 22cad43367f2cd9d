package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.SmallFileCompactor;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.Collector;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Sync's last operator. It gathers every writer's files for a step, and has {@link StepCommitter} commit them. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class CommitFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    private transient @Nullable List<CommitMessage> messages;
    private transient @Nullable SmallFileCompactor compactor;
    private transient long duplicates;
    private transient long commits;
    private transient long bytes;
    private transient long commitMillis;

    CommitFunction(SyncContext sync) {
        super(sync, true);
    }

    @Override
    public void open(OpenContext context) {
        MetricGroup metrics = getRuntimeContext().getMetricGroup();
        metrics.gauge("commits", (Gauge<Long>) () -> commits);
        metrics.gauge("bytesCommitted", (Gauge<Long>) () -> bytes);
        metrics.gauge("lastCommitMillis", (Gauge<Long>) () -> commitMillis);
    }

    @Override
    void begin(SyncStep next, WriterInput record, Collector<WriterInput> out) {
        messages = new ArrayList<>();
        duplicates = next.to().duplicates();
    }

    @Override
    void accept(WriterInput record, Collector<WriterInput> out) throws IOException {
        if (record.signal instanceof WriteFunction.Duplicates found) {
            duplicates += found.rows();
        } else {
            requireNonNull(messages).add((CommitMessage) requireNonNull(record.signal));
        }
    }

    @Override
    void end(SyncStep done, Collector<WriterInput> out) throws Exception {
        FileStoreTable table = table(done);
        var commit = new StepCommitter(sync, table);
        sync.checkDuplicates(duplicates, done.schema());
        long start = System.nanoTime();
        commit.publish(
                done, done.to().with(duplicates, unmappedFiles || done.to().unmappedFiles()), requireNonNull(messages));
        commitMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        commits++;
        bytes += Commits.bytes(messages);
        // A run that has just loaded the table, perhaps by copying its files, does not stay to write it all again.
        boolean loadedOnce = sync.request().once() && (done.base().positionId().isEmpty() || done.overwrite());
        if (SmallFileCompactor.isNeeded(table) && !loadedOnce) {
            if (compactor == null) {
                compactor = new SmallFileCompactor(sync.request().target(), table);
            }
            commit.compact(done, sync.request().once() ? compactor.finish() : compactor.poll());
        }
        if (sync.request().once()) {
            Commits.tagEndOfInput(table);
        }
    }

    @Override
    public void close() throws Exception {
        if (compactor != null) {
            compactor.close();
        }
        super.close();
    }
}
