package dev.lakeferry.app.savepoint;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.jspecify.annotations.Nullable;

/**
 * Decides which operators get a new uid in a converted savepoint.
 *
 * <p>An operator with no uid gets another id once its neighbours change. {@code setUidHash} makes up for that, except
 * for a coordinator's state, which Flink then drops without a word. So such an operator is moved to a uid.
 */
final class Uids {
    private static final int MOST_SOURCES = 128;
    private static final int MOST_CHAINED_OUTPUTS = 16;
    /** For a source with no uid, Flink hashes its index, as four bytes, once and then for each chained output. */
    private static final Set<OperatorID> GENERATED_SOURCE_IDS = IntStream.range(0, MOST_SOURCES)
            .mapToObj(index -> (char) index + "\0\0\0")
            .flatMap(index -> IntStream.rangeClosed(1, 1 + MOST_CHAINED_OUTPUTS).mapToObj(index::repeat))
            .map(Uids::idOf)
            .collect(Collectors.toSet());

    private final boolean uidsStored;
    private final Map<String, String> asked = new HashMap<>();
    private final Map<String, Integer> numbers = new HashMap<>();

    /** Takes the uids that the user asked for, by old operator id. */
    Uids(Metadata metadata, Map<String, String> byId) {
        uidsStored = Metadata.hasNames(metadata.version());
        byId.forEach((id, uid) -> asked.put(id.strip().toLowerCase(Locale.ROOT), uid));
    }

    static OperatorID idOf(String uid) {
        return new OperatorID(StreamGraphHasherV2.generateUserSpecifiedHash(uid));
    }

    /** Null if the source had a uid, and keeps it. */
    @Nullable
    String forSource(Operator old) {
        return askedOr(old, hadNone(old) ? numbered("iceberg-source") : null);
    }

    /** The stock sink's operators never have the uids of ours. */
    String forSink(Operator committer) {
        return Objects.requireNonNull(askedOr(committer, numbered("paimon-sink")));
    }

    /** Null if the operator keeps its id. */
    @Nullable
    String forOther(Operator old) {
        return askedOr(old, old.coordinator() != null && hadNone(old) ? "operator-" + old.id() : null);
    }

    /** What the new job must do for an operator to have this uid or, for null, its old id. */
    String advice(Operator old, @Nullable String uid) {
        if (uid != null) {
            return "set .uid(%s)".formatted(Text.quoted(uid));
        }
        if (!old.uid().isEmpty()) {
            return "keep .uid(%s)".formatted(Text.quoted(old.uid()));
        }
        String remedy = old.coordinator() == null
                ? "set .setUidHash(\"%s\")".formatted(old.id())
                : "convert again with --uid %s=UID".formatted(old.id());
        return hadNone(old) ? remedy : "keep its uid; if it had none, " + remedy;
    }

    void requireAllUsed() throws SavepointException {
        if (!asked.isEmpty()) {
            throw new SavepointException(
                    "It has no source, sink or stateful operator with the id %s."
                            .formatted(String.join(" or ", asked.keySet())),
                    "Give --uid an id that 'lakeferry savepoint inspect' shows.");
        }
    }

    /** Flink 1.20 stores no uids, and then this is known only for sources. */
    private boolean hadNone(Operator old) {
        return uidsStored ? old.uid().isEmpty() : GENERATED_SOURCE_IDS.contains(old.id());
    }

    private @Nullable String askedOr(Operator old, @Nullable String fallback) {
        String uid = asked.remove(old.id().toString());
        return uid == null ? fallback : uid;
    }

    private String numbered(String uid) {
        int number = numbers.merge(uid, 1, Integer::sum);
        return number == 1 ? uid : uid + "-" + number;
    }
}
