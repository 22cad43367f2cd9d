package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.BucketWriters;
import java.util.List;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.util.Collector;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Writes one channel's buckets with the sink's writers, and hands over their files at the end of each leg. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class WriteStage extends LegStage {
    private static final long serialVersionUID = 1L;

    private final LongCounter rows = new LongCounter();
    private transient @Nullable BucketWriters writers;
    private transient long rowsInLeg;

    WriteStage(Mirror mirror, boolean fromAll) {
        super(mirror, fromAll);
    }

    @Override
    public void open(OpenContext context) {
        getRuntimeContext().addAccumulator(SyncJob.ROWS, rows);
    }

    @Override
    void begin(Leg next, Parcel parcel, Collector<Parcel> out) throws Exception {
        if (writers == null || next.base().reopen()) {
            closeWriters();
            String[] folders = ((StreamingRuntimeContext) getRuntimeContext())
                    .getTaskManagerRuntimeInfo()
                    .getTmpDirectories();
            int channel = channel(next);
            writers = new BucketWriters(table(next), mirror.run(), next.mode(), folders);
            if (!next.overwrite()) {
                writers.resumeCompaction((partition, bucket) ->
                        BucketRouter.channel(partition.hashCode(), bucket, next.channels()) == channel);
            }
        }
        rowsInLeg = 0;
        out.collect(parcel);
    }

    @Override
    void accept(Parcel parcel, Collector<Parcel> out) throws Exception {
        if (parcel.kind == Parcel.Kind.ROW) {
            requireNonNull(writers).write(parcel.row, parcel.bucket);
            rows.add(1L);
            rowsInLeg++;
        } else {
            parcel.files().newFilesIncrement().newFiles().forEach(file -> rows.add(file.rowCount()));
            out.collect(parcel);
        }
    }

    @Override
    void end(Leg done, Collector<Parcel> out) throws Exception {
        BucketWriters open = requireNonNull(writers);
        boolean last = mirror.request().once() || done.overwrite();
        List<CommitMessage> messages = last ? open.prepareLastCommit(done.number()) : open.prepareCommit(done.number());
        for (CommitMessage message : messages) {
            out.collect(Parcel.of(message));
        }
        if (done.span().load() && !mirror.key().isEmpty()) {
            out.collect(Parcel.ofDuplicates(rowsInLeg - DistinctKeys.in(table(done), messages)));
        }
        out.collect(new Parcel(Parcel.Kind.END));
    }

    private void closeWriters() throws Exception {
        if (writers != null) {
            writers.close();
            writers = null;
        }
    }

    @Override
    public void close() throws Exception {
        try {
            closeWriters();
        } finally {
            super.close();
        }
    }
}
