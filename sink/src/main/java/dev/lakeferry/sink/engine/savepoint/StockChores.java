package dev.lakeferry.sink.engine.savepoint;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.sink.internal.state.Chore;
import java.io.IOException;
import java.util.List;

/** Reads the work that the stock committer owes beyond commits, from the elements of its list states. */
final class StockChores {
    static final String MARK_DONE = "mark-done-pending-partitions";
    static final String STATISTICS = "pending-report-hms-partition";
    static final String TAGS = "streaming_committer_for_tags_states";

    private StockChores() {}

    static List<Chore> read(String state, byte[] element) throws IOException {
        var in = new StateReader(element);
        List<Chore> chores =
                switch (state) {
                    // The stock sink keeps no time for these.
                    case MARK_DONE -> in.readList(() -> new Chore(Chore.Kind.MARK_DONE, text(in), Long.MIN_VALUE));
                    // A map, with a flag before each value that says whether it is null.
                    case STATISTICS ->
                        in.readList(() -> new Chore(
                                Chore.Kind.REPORT_STATISTICS, text(in), in.readBoolean() ? 0 : in.readLong()));
                    case TAGS -> List.of(new Chore(Chore.Kind.TAG_SAVEPOINT, Long.toString(in.readLong()), 0));
                    default -> throw new IllegalArgumentException(state);
                };
        if (in.available() > 0) {
            throw new IOException("The Paimon sink's state '%s' is damaged.".formatted(state));
        }
        return chores;
    }

    /** Flink writes the length plus one and then each character, all as numbers of seven bits a byte. */
    private static String text(StateReader in) throws IOException {
        var text = new StringBuilder();
        for (int left = number(in); left > 1; left--) {
            text.append((char) number(in));
        }
        return text.toString();
    }

    private static int number(StateReader in) throws IOException {
        int number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.readByte();
            number |= (next & 0x7f) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }
}
