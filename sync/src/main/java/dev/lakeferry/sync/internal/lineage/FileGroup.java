package dev.lakeferry.sync.internal.lineage;

import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * The target's files that hold the rows of some source files, and no other rows. It is the least that a change replaces.
 *
 * @param files in the order in which they were written
 */
@Internal
public record FileGroup(Label label, List<TargetFile> files, SourceList list) implements Serializable {
    Stream<UUID> sourceIds() {
        return list.sources().stream().map(SourceList.Source::id);
    }

    long bytes() {
        return files.stream().mapToLong(TargetFile::bytes).sum();
    }
}
