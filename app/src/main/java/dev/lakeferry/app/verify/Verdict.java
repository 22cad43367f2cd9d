package dev.lakeferry.app.verify;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * What a comparison found.
 *
 * @param counts how often each kind of difference occurs
 */
public record Verdict(
        Comparison compared,
        long sourceRows,
        long targetRows,
        Outcome outcome,
        Map<Kind, Long> counts,
        List<String> samples) {

    /** How the comparison came out. */
    public enum Outcome {
        EQUAL,
        DIFFERENT,
        /** The target differs from what Iceberg's readers give of the source, and equals what ours give. */
        READERS_DISAGREE
    }

    /** A kind of difference. */
    public enum Kind {
        MISSING("only in the source"),
        EXTRA("only in the target"),
        CHANGED("with other values"),
        SOURCE_DUPLICATE("keys that are not unique in the source"),
        TARGET_DUPLICATE("keys that are not unique in the target");

        final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    public boolean equal() {
        return outcome == Outcome.EQUAL;
    }

    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add(String.format(
                Locale.ROOT,
                "Source: %,d rows in Iceberg snapshot %s",
                sourceRows,
                Objects.toString(compared.sourceSnapshot(), "none (empty)")));
        lines.add(String.format(
                Locale.ROOT, "Target: %,d rows in Paimon snapshot %s", targetRows, compared.targetSnapshot()));
        if (equal()) {
            lines.add("The tables are equal.");
        }
        counts.forEach((kind, count) -> lines.add(String.format(Locale.ROOT, "%,d %s", count, kind.words)));
        samples.forEach(sample -> lines.add("  " + sample));
        return lines;
    }

    /** For tables that were not found equal: what that means, and what to do. */
    public String remedy() {
        if (outcome == Outcome.READERS_DISAGREE) {
            return "Cannot tell whether the tables are equal: Iceberg's readers and Lakeferry's give different rows of %s, and the target has Lakeferry's, so loading it again would change nothing. Iceberg's misread some imported files. Look up the rows above with the engine that wrote them, and if Iceberg's are right, report it as a fault of Lakeferry."
                    .formatted(compared.source());
        }
        List<String> sentences = new ArrayList<>(List.of("The tables differ."));
        if (counts.containsKey(Kind.SOURCE_DUPLICATE)) {
            sentences.add(
                    "The source has duplicate keys, which a keyed target cannot hold: remove them and run sync, or sync into a new target with --no-key.");
        }
        if (counts.containsKey(Kind.TARGET_DUPLICATE)) {
            sentences.add("The target holds keys more than once.");
        }
        if (!counts.keySet().equals(Set.of(Kind.SOURCE_DUPLICATE))) {
            sentences.add(
                    "Run sync with --resync to replace the target's contents. That discards what other writers put there, and first keeps the old snapshot under a Paimon tag.");
        }
        return String.join(" ", sentences);
    }
}
