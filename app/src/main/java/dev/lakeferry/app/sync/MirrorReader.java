package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.source.internal.read.ReadContext;
import dev.lakeferry.source.internal.reader.Batches;
import dev.lakeferry.source.internal.reader.RequestingReader;
import dev.lakeferry.source.internal.split.FileTask;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Reads or copies a leg's files. Its elements are batches of rows, or parcels that are ready to send. */
@SuppressWarnings("try") // SourceReader declares close() so.
final class MirrorReader extends RequestingReader<Object, Parcel, MirrorSplit, MirrorSplit> {
    private final Mirror mirror;
    private final FileCopier copier;
    private @Nullable Leg leg;

    MirrorReader(SourceReaderContext context, Mirror mirror, boolean shuffled) {
        this(
                context,
                mirror,
                shuffled,
                new ReadContext(mirror.request().source()),
                new FileCopier(mirror.request().target()));
    }

    private MirrorReader(
            SourceReaderContext context, Mirror mirror, boolean shuffled, ReadContext reads, FileCopier copier) {
        super(context, reads, split -> open(split, reads, copier), new ParcelEmitter(shuffled));
        this.mirror = mirror;
        this.copier = copier;
    }

    private static Batches<Object> open(MirrorSplit split, ReadContext reads, FileCopier copier) throws IOException {
        if (split.work() == MirrorSplit.Work.END) {
            return Batches.single(new Parcel(Parcel.Kind.END));
        }
        if (split.work() == MirrorSplit.Work.COPY) {
            FileTask task = split.files().tasks().get(0);
            CommitMessage copy = copier.copy(
                    split.leg(), task, reads, reads.filesFor(split.files()).input(task.file()));
            if (copy != null) {
                return Batches.single(Parcel.of(copy));
            }
        }
        return Batches.of(reads.open(split.files(), split.leg().read()), batch -> batch);
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Parcel> output) {
        try {
            return super.pollNext(output);
        } catch (Exception e) {
            throw Troubles.report(mirror, leg, e);
        }
    }

    @Override
    public List<MirrorSplit> snapshotState(long checkpointId) {
        super.snapshotState(checkpointId);
        return List.of();
    }

    @Override
    protected MirrorSplit initializedState(MirrorSplit split) {
        leg = split.leg();
        return split;
    }

    @Override
    protected MirrorSplit toSplitType(String splitId, MirrorSplit split) {
        return split;
    }

    @Override
    public void close() throws Exception {
        try (copier) {
            super.close();
        }
    }
}
