package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.sink.internal.write.SmallFileCompactor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.Collector;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.tag.TagBatchCreation;
import org.jspecify.annotations.Nullable;

/** Gathers every writer's files, and publishes the leg. There is one for the job. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class CommitStage extends LegStage {
    private static final long serialVersionUID = 1L;

    private transient @Nullable List<CommitMessage> messages;
    private transient @Nullable SmallFileCompactor compactor;
    private transient long duplicates;

    CommitStage(Mirror mirror) {
        super(mirror, true);
    }

    @Override
    void begin(Leg next, Parcel parcel, Collector<Parcel> out) {
        messages = new ArrayList<>();
        duplicates = next.to().duplicates();
    }

    @Override
    void accept(Parcel parcel, Collector<Parcel> out) throws IOException {
        if (parcel.kind == Parcel.Kind.DUPLICATES) {
            duplicates += parcel.duplicates();
        } else {
            requireNonNull(messages).add(parcel.files());
        }
    }

    @Override
    void end(Leg done, Collector<Parcel> out) throws Exception {
        FileStoreTable table = table(done);
        var commit = new LegCommit(mirror, table);
        mirror.checkDuplicates(duplicates, done.schema());
        commit.publish(done, done.to().withDuplicates(duplicates), requireNonNull(messages));
        // A run that has just loaded the table, perhaps by copying its files, does not stay to write it all again.
        boolean loadedOnce =
                mirror.request().once() && (done.base().positionId().isEmpty() || done.overwrite());
        if (SmallFileCompactor.isNeeded(table) && !loadedOnce) {
            if (compactor == null) {
                compactor = new SmallFileCompactor(mirror.request().target(), table);
            }
            commit.compact(done, mirror.request().once() ? compactor.finish() : compactor.poll());
        }
        if (mirror.request().once() && table.coreOptions().tagCreationMode() == CoreOptions.TagCreationMode.BATCH) {
            new TagBatchCreation(table).createTag();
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
