package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.Written;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/** Paimon commits new files in one snapshot and compactions in the next, so a crash can fall between them. */
@Internal
public final class Increments {
    private Increments() {}

    public static List<CommitMessage> newFiles(List<CommitMessage> messages) {
        return messages.stream()
                .map(CommitMessageImpl.class::cast)
                .filter(message -> !message.newFilesIncrement().isEmpty())
                .map(message -> with(message, message.newFilesIncrement(), CompactIncrement.emptyIncrement()))
                .toList();
    }

    public static List<CommitMessage> compactions(List<CommitMessage> messages) {
        return messages.stream()
                .map(CommitMessageImpl.class::cast)
                .filter(message -> !message.compactIncrement().isEmpty())
                .map(message -> with(message, DataIncrement.emptyIncrement(), message.compactIncrement()))
                .toList();
    }

    /** The compactions with their bases, in order. After an aborted checkpoint a bucket may have several. */
    static List<Written> compactions(Committable committable) {
        List<Written> all = new ArrayList<>();
        for (int i = 0; i < committable.messages().size(); i++) {
            for (CommitMessage compaction :
                    compactions(List.of(committable.messages().get(i)))) {
                all.add(new Written(compaction, committable.bases().get(i), committable.baseSnapshot()));
            }
        }
        return all;
    }

    private static CommitMessage with(CommitMessage bucket, DataIncrement data, CompactIncrement compaction) {
        return new CommitMessageImpl(bucket.partition(), bucket.bucket(), bucket.totalBuckets(), data, compaction);
    }
}
