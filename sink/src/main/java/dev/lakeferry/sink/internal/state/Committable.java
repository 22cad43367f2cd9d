package dev.lakeferry.sink.internal.state;

import dev.lakeferry.sink.engine.Commits;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * All that one checkpoint adds to the table, with what it takes to tell, after any crash, whether the table has it.
 *
 * @param checkpointId also the identifier of its snapshots
 * @param last the input has ended, and no committable follows
 * @param previous the latest earlier checkpoint of the job that held new files, or {@link #NONE}
 * @param baseSnapshot the table's latest snapshot when this was made, or the earlier one that its writers knew, or 0:
 *     its own snapshots come later
 * @param results the writers' files, in order. Only their messages are stored, since a restore commits no compaction
 * @param chores to do once the table has the files
 */
@Internal
public record Committable(
        Origin origin,
        long checkpointId,
        boolean last,
        long previous,
        long baseSnapshot,
        @Nullable Long watermark,
        List<WriteResult> results,
        List<Chore> chores) {
    public static final long NONE = -1;

    /** With nothing to do after the commit. */
    public Committable(
            Origin origin,
            long checkpointId,
            boolean last,
            long previous,
            long baseSnapshot,
            @Nullable Long watermark,
            List<WriteResult> results) {
        this(origin, checkpointId, last, previous, baseSnapshot, watermark, results, List.of());
    }

    /**
     * Who wrote the files, and for which table.
     *
     * @param tableId empty where the state does not tell
     * @param job stays the same from savepoint to savepoint
     * @param commitUser one for each submission of the job, so that two runs from one savepoint differ
     */
    public record Origin(String tableId, String job, String commitUser) {}

    Committable withResults(List<WriteResult> others) {
        return new Committable(origin, checkpointId, last, previous, baseSnapshot, watermark, others, chores);
    }

    public Committable withChores(List<Chore> due) {
        return new Committable(origin, checkpointId, last, previous, baseSnapshot, watermark, results, due);
    }

    public List<CommitMessage> messages() {
        return WriteResult.messages(results);
    }

    /** Whether it holds more than the results of compaction. */
    public boolean hasNewFiles() {
        return !Commits.newFiles(messages()).isEmpty();
    }

    /** The compactions with their bases, in order. After an aborted checkpoint a bucket may have several. */
    public List<WriteResult> compactions() {
        return results.stream()
                .flatMap(result -> Commits.compactions(List.of(result.message())).stream()
                        .map(compaction -> new WriteResult(compaction, result.basis(), result.snapshot())))
                .toList();
    }

    @Override
    public String toString() {
        return "the files of checkpoint " + checkpointId;
    }
}
