package dev.lakeferry.sync.internal.lineage;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * The source files of a group, in the order of their rows. A name has room for one. Several are listed in a small file beside
 * each data file, which Paimon knows as an extra file and so deletes with it.
 */
@Internal
public record SourceList(List<Source> sources) implements Serializable {
    private static final String SUFFIX = ".sources";

    /** A source file, and all the rows that it has, deleted or not. */
    public record Source(UUID id, long rows) implements Serializable {}

    /** For the label. */
    UUID id() {
        return sources.size() == 1 ? sources.get(0).id() : digest(text());
    }

    /** Null if the list is gone or damaged, which leaves the group unlabelled. */
    static @Nullable SourceList read(FileStoreTable table, Label label, TargetFile file) throws IOException {
        if (label.sources() == 1) {
            return new SourceList(List.of(new Source(label.id(), label.rows())));
        }
        String text;
        try {
            text = table.fileIO().readFileUtf8(beside(table, file));
        } catch (FileNotFoundException gone) {
            return null;
        }
        return !digest(text).equals(label.id())
                ? null
                : new SourceList(Arrays.stream(text.split(",", -1))
                        .map(source -> source.split(" ", 2))
                        .map(parts -> new Source(UUID.fromString(parts[0]), Long.parseLong(parts[1])))
                        .toList());
    }

    /** The file as it is to be committed. */
    DataFileMeta attachTo(FileStoreTable table, BinaryRow partition, DataFileMeta file) throws IOException {
        if (sources.size() == 1) {
            return file;
        }
        Path path = beside(table, TargetFile.of(partition, file));
        table.fileIO().writeFile(path, text(), false);
        return file.copy(Stream.concat(file.extraFiles().stream(), Stream.of(path.getName()))
                .toList());
    }

    private String text() {
        return sources.stream().map(source -> source.id() + " " + source.rows()).collect(Collectors.joining(","));
    }

    private static UUID digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    private static Path beside(FileStoreTable table, TargetFile file) {
        return new Path(file.path(table).getParent(), file.name() + SUFFIX);
    }
}
