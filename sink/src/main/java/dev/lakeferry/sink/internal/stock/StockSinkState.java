package dev.lakeferry.sink.internal.stock;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.sink.internal.state.MessageBounds;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.types.StringValue;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.manifest.ManifestCommittableSerializer;

/** The list states of paimon-flink's sink, and how to read their elements. */
@Internal
public final class StockSinkState {
    /** Held by the committer, and by those writers and bucket assigners that have state. */
    public static final String USER_STATE = "commit_user_state";
    /** The committer's. Flink's own committer has a state of this name too, in another format. */
    public static final String PENDING_STATE = "streaming_committer_raw_states";
    /** Held by writers that commit through their coordinator, with no committer. */
    public static final String COORDINATED_STATE = "pending_committable_state";
    /** Work that the committer owes beyond commits: success marks, statistics and savepoint tags. */
    public static final Set<String> CHORE_STATES = Set.of(
            "mark-done-pending-partitions", "pending-report-hms-partition", "streaming_committer_for_tags_states");

    private StockSinkState() {}

    /** Reads an element of {@link #USER_STATE}. */
    public static String commitUser(byte[] element) throws IOException {
        // The length comes first, seven bits a byte, and Flink allocates whatever it says.
        boolean isShort = element.length > 1 && (element[0] >= 0 || element[1] >= 0);
        var in = new StateReader(element);
        String user = isShort ? StringValue.readString(in) : null;
        if (user == null || in.available() > 0) {
            throw new IOException("The Paimon sink's commit user is damaged.");
        }
        return user;
    }

    /** Reads an element of {@link #PENDING_STATE}. */
    public static ManifestCommittable committable(int version, byte[] bytes) throws IOException {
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
