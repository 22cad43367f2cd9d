package dev.lakeferry.sync.internal.lineage;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;

/**
 * One try at a step, as the names of its files begin: {@code data-lf1-<base>-<id>-}. Only one try from a position can ever be
 * committed, so once one is, {@link AbandonedFiles} knows the files of all others by their names.
 *
 * @param base a digest of the position that the step starts from
 */
@Internal
public record Attempt(String base, String id) implements Serializable {
    /** It holds the version of the names and of what they stand for. Files of another version count as unlabelled. */
    static final String MARK = "lf1-";

    /** All first loads start from the same position, and a new branch from that of the old, so the folder and the branch count too. */
    public static Attempt of(FileStoreTable target, String fromPositionId, String toPositionId) {
        return new Attempt(
                digest(target.location().toUri().getPath() + " "
                        + target.coreOptions().branch() + " " + fromPositionId),
                digest(toPositionId));
    }

    /** The table, with this attempt and {@code more} in the names of its new data files. */
    public FileStoreTable naming(FileStoreTable table, String more) {
        Map<String, String> options = new HashMap<>(table.schema().options());
        options.put(CoreOptions.DATA_FILE_PREFIX.key(), table.coreOptions().dataFilePrefix() + ownMark() + more);
        return table.copy(table.schema().copy(options));
    }

    String baseMark() {
        return MARK + base + "-";
    }

    String ownMark() {
        return baseMark() + id + "-";
    }

    private static String digest(String text) {
        return HexFormat.of()
                .toHexDigits(UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits())
                .substring(4);
    }
}
