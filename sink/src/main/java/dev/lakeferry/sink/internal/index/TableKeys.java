package dev.lakeferry.sink.internal.index;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.internal.paimon.StrictReads;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.codegen.Projection;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.serializer.RowCompactedSerializer;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills a {@link KeyIndex} from the key columns of a snapshot. */
@Internal
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class TableKeys {
    private static final Logger LOG = LoggerFactory.getLogger(TableKeys.class);

    private TableKeys() {}

    /** Keeps the keys whose hashes {@code mine} admits. Rows that readers do not see until a compaction count too. */
    public static void load(FileStoreTable table, Snapshot snapshot, IntPredicate mine, KeyIndex index, Homes homes)
            throws IOException {
        RowType keyType = table.rowType().project(table.primaryKeys());
        Projection toBinary = CodeGenUtils.newProjection(keyType, table.primaryKeys());
        var toBytes = new RowCompactedSerializer(keyType);
        // Oldest first, so that a key that has come back after it expired is known by its newer row.
        List<DataSplit> splits = table.newSnapshotReader().withSnapshot(snapshot).read().dataSplits().stream()
                .filter(split -> !index.isExpired(written(split)))
                .sorted(Comparator.comparingLong(TableKeys::written))
                .toList();
        FileStoreTable strict = StrictReads.of(table);
        long kept = 0;
        for (DataSplit split : splits) {
            Homes.Home home = homes.of(split.partition(), split.bucket());
            long written = written(split);
            try (var rows = new RecordReaderIterator<>(
                    strict.newRead().withReadType(keyType).createReader(split))) {
                while (rows.hasNext()) {
                    BinaryRow key = toBinary.apply(rows.next());
                    int hash = key.hashCode();
                    home.keys++;
                    if (mine.test(hash)) {
                        byte[] bytes = toBytes.serializeToBytes(key);
                        if (!index.expires() && index.get(bytes, hash) != KeyIndex.NOWHERE) {
                            throw twice(table, homes.get(index.get(bytes, hash)), home);
                        }
                        index.put(bytes, hash, home.number, written);
                        kept++;
                    }
                }
            } catch (Exception e) {
                ExceptionUtils.tryRethrowIOException(e);
                throw new IOException(e);
            }
        }
        LOG.info("Indexed {} keys of {}, from snapshot {}.", kept, table.name(), snapshot.id());
    }

    private static long written(DataSplit split) {
        return split.dataFiles().stream()
                .mapToLong(DataFileMeta::creationTimeEpochMillis)
                .max()
                .orElse(0);
    }

    private static Refusal twice(FileStoreTable table, Homes.Home one, Homes.Home other) {
        var paths = table.store().pathFactory();
        return new Refusal(
                "Cannot write %s: it has a key in both %s and %s, as after two jobs wrote it at once. Overwrite the table with one row for each key, or set cross-partition-upsert.index-ttl to go on with the newer rows."
                        .formatted(
                                table.name(),
                                paths.relativeBucketPath(one.partition, one.bucket),
                                paths.relativeBucketPath(other.partition, other.bucket)));
    }
}
