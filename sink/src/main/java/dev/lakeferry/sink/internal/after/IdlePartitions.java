package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.internal.state.Chore;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.InternalRowPartitionComputer;
import org.apache.paimon.utils.PartitionPathUtils;

/** The partitions that an {@link Action} is waiting on, by path, each with the time of its last write. */
final class IdlePartitions {
    private final Chore.Kind kind;
    private final InternalRowPartitionComputer values;
    private final Map<String, Long> lastWritten = new TreeMap<>();

    IdlePartitions(FileStoreTable table, Chore.Kind kind) {
        this.kind = kind;
        this.values = new InternalRowPartitionComputer(
                table.coreOptions().partitionDefaultName(),
                table.schema().logicalPartitionType(),
                table.partitionKeys().toArray(String[]::new),
                table.coreOptions().legacyPartitionName());
    }

    void touch(String path, long millis) {
        lastWritten.merge(path, millis, Math::max);
    }

    void touch(List<CommitMessage> files, long millis) {
        files.stream()
                .map(CommitMessage::partition)
                .distinct()
                .forEach(partition ->
                        touch(PartitionPathUtils.generatePartitionPath(values.generatePartValues(partition)), millis));
    }

    /** Gives up those that pass, by path and time. */
    List<Chore> take(BiPredicate<String, Long> due) {
        List<Chore> taken = all().stream()
                .filter(chore -> due.test(chore.subject(), chore.millis()))
                .toList();
        taken.forEach(chore -> lastWritten.remove(chore.subject()));
        return taken;
    }

    List<Chore> all() {
        return lastWritten.entrySet().stream()
                .map(partition -> new Chore(kind, partition.getKey(), partition.getValue()))
                .toList();
    }
}
