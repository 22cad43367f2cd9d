package dev.lakeferry.sink.engine.savepoint;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.CommittableSerializer;
import dev.lakeferry.sink.internal.state.MessageBounds;
import dev.lakeferry.sink.internal.state.PreCommitState;
import dev.lakeferry.sink.internal.state.PreCommitStateSerializer;
import dev.lakeferry.sink.internal.state.SinkStates;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.types.StringValue;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.manifest.ManifestCommittableSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * Reads the state that our sink or the stock one, paimon-flink's, left in a savepoint, and converts the stock one's. The
 * savepoint commands call it, and sync when it takes over from a stock job.
 */
@Internal
public final class SavedSinkState {
    /** Held by the committer, and by those writers and bucket assigners that have state. */
    public static final String STOCK_USER_STATE = "commit_user_state";
    /** The committer's. Flink's own committer has a state of this name too, in another format. */
    public static final String STOCK_PENDING_STATE = "streaming_committer_raw_states";
    /** Held by writers that commit through their coordinator, with no committer. */
    public static final String STOCK_COORDINATED_STATE = "pending_committable_state";
    /** Work that the committer owes beyond commits: success marks, statistics and savepoint tags. */
    public static final Set<String> STOCK_CHORE_STATES =
            Set.of(StockChores.MARK_DONE, StockChores.STATISTICS, StockChores.TAGS);

    /** Held by one operator of each of our sinks. */
    public static final String PRE_COMMIT_STATE = SinkStates.PRE_COMMIT_STATE;

    /** Our sink's other states. They hold nothing to show, and nothing that tells one sink's from another's. */
    public static final List<String> OTHER_STATES = List.of(SinkStates.GATE_STATE, SinkStates.PARTITIONS_STATE);

    /** One of our sinks: the job that its committables name, and what it has yet to take over. */
    @Internal
    public record SinkJob(String job, @Nullable StockSinkHandover handover) {}

    /** A checkpoint's files that one of our sinks may not have committed. */
    @Internal
    public record PendingFiles(String tableId, String commitUser, List<CommitMessage> messages) {}

    private SavedSinkState() {}

    /** Reads the element of {@link #PRE_COMMIT_STATE}. */
    public static SinkJob job(int version, byte[] bytes) throws IOException {
        PreCommitState state = new PreCommitStateSerializer().deserialize(version, bytes);
        return new SinkJob(state.job(), state.handover());
    }

    /** Reads a committable that Flink's committer kept for our sink. */
    public static PendingFiles pendingFiles(int version, byte[] bytes) throws IOException {
        Committable files = new CommittableSerializer().deserialize(version, bytes);
        return new PendingFiles(files.origin().tableId(), files.origin().commitUser(), files.messages());
    }

    /** An operator to add to a converted savepoint, and what writes the state of its one subtask. */
    @Internal
    public record NewOperator(
            String name, String uid, int maxParallelism, ThrowingConsumer<OperatorStateStore, Exception> state) {}

    /**
     * The operators from which our sink goes on where a stock one stopped, for any kind of table.
     *
     * @param choreStates the elements of each of the committer's {@link #STOCK_CHORE_STATES}
     */
    public static List<NewOperator> convert(
            StockSinkHandover handover,
            Map<String, List<byte[]>> choreStates,
            String sinkUid,
            int writersMaxParallelism)
            throws IOException {
        List<Chore> chores = new ArrayList<>();
        for (var state : choreStates.entrySet()) {
            for (byte[] element : state.getValue()) {
                chores.addAll(StockChores.read(state.getKey(), element));
            }
        }
        // Flink derives the uids of a sink's operators in this way.
        String prefix = sinkUid + ": ";
        return List.of(
                new NewOperator(SinkStates.GATE, prefix + SinkStates.GATE, writersMaxParallelism, SinkStates::openGate),
                new NewOperator(SinkStates.PRE_COMMIT, prefix + SinkStates.PRE_COMMIT, 1, store -> {
                    SinkStates.preCommit(store).update(List.of(PreCommitState.takingOver(handover)));
                    if (!chores.isEmpty()) {
                        SinkStates.chores(store).update(chores);
                    }
                }));
    }

    /** Commits the stock sink's pending files. {@code remedy} tells the user what to do if that cannot be done. */
    public static void commitPending(FileStoreTable table, StockSinkHandover handover, String remedy) throws Exception {
        CommitRecovery.flush(table, handover, remedy);
    }

    /** Reads an element of {@link #STOCK_USER_STATE}. */
    public static String stockCommitUser(byte[] element) throws IOException {
        // The length comes first, seven bits a byte, and Flink allocates whatever it says.
        boolean isShort = element.length > 1 && (element[0] >= 0 || element[1] >= 0);
        var in = new StateReader(element);
        String user = isShort ? StringValue.readString(in) : null;
        if (user == null || in.available() > 0) {
            throw new IOException("The Paimon sink's commit user is damaged.");
        }
        return user;
    }

    /** Reads an element of {@link #STOCK_PENDING_STATE}. */
    public static ManifestCommittable stockCommittable(int version, byte[] bytes) throws IOException {
        if (version != 4 && version != 5) {
            throw new IOException(
                    "Its Paimon committables have version %s: this release reads 4 and 5, which Paimon 1.3 to 2.1 write for one table."
                            .formatted(version));
        }
        var in = new StateReader(bytes);
        in.readLong();
        if (!in.readBoolean()) {
            in.readLong();
        }
        if (version == 4 && in.readInt() != 0) {
            throw new IOException("Its Paimon sink also writes to a log system, which this sink cannot go on with.");
        }
        in.readList(() -> List.of(in.readUTF(), in.readUTF()));
        int messageVersion = in.readInt();
        in.readList(() -> MessageBounds.check(messageVersion, in));
        if (in.available() > 0) {
            throw new IOException("A Paimon committable has %s bytes too many.".formatted(in.available()));
        }
        return new ManifestCommittableSerializer().deserialize(version, bytes);
    }
}
