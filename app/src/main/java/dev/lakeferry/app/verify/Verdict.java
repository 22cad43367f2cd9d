package dev.lakeferry.app.verify;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * What a comparison found.
 *
 * @param counts how often each kind of difference occurs
 */
public record Verdict(
        Comparison compared,
        long sourceRows,
        long targetRows,
        boolean equal,
        Map<Kind, Long> counts,
        List<String> samples) {

    /** A kind of difference. */
    public enum Kind {
        MISSING("only in the source"),
        EXTRA("only in the target"),
        CHANGED("with other values"),
        DUPLICATE("keys that are not unique");

        final String words;

        Kind(String words) {
            this.words = words;
        }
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
        if (equal) {
            lines.add("The tables are equal.");
        }
        counts.forEach((kind, count) -> lines.add(String.format(Locale.ROOT, "%,d %s", count, kind.words)));
        samples.forEach(sample -> lines.add("  " + sample));
        return lines;
    }

    public String remedy() {
        return counts.getOrDefault(Kind.DUPLICATE, 0L) > 0
                ? "The source has duplicate keys, which a keyed target cannot hold: sync into a new target with --no-key, or remove them and run sync with --resync."
                : "Run sync with --resync to replace the target's contents.";
    }
}
