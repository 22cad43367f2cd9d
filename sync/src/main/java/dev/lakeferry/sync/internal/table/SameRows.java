package dev.lakeferry.sync.internal.table;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowKind;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells whether two snapshots of a Paimon table hold the same rows, where their metadata cannot: after a sort compaction,
 * which Paimon commits as an overwrite, or when the snapshots between them have expired. It reads the splits that differ,
 * on the caller's thread.
 */
final class SameRows {
    private static final Logger LOG = LoggerFactory.getLogger(SameRows.class);
    // Past this a parallel reload is the quicker way to be sure.
    private static final long MOST_BYTES = 4L << 30;
    private static final int MOST_ANSWERS = 1_000;

    // A job asks several times a second. Manifest lists have random names, so these tell snapshots apart.
    private static final Map<List<String>, Boolean> ANSWERS = new ConcurrentHashMap<>();

    private SameRows() {}

    /** False also if it would take too long to tell. */
    static boolean in(FileStoreTable table, Snapshot first, Snapshot second) {
        if (ANSWERS.size() > MOST_ANSWERS) {
            ANSWERS.clear();
        }
        return ANSWERS.computeIfAbsent(
                List.of(first.deltaManifestList(), second.deltaManifestList()),
                unused -> compare(table, first, second));
    }

    private static boolean compare(FileStoreTable table, Snapshot first, Snapshot second) {
        try {
            if (table.primaryKeys().isEmpty()
                    && ForeignCommits.liveRows(table, first) != ForeignCommits.liveRows(table, second)) {
                return false;
            }
            Map<List<Object>, DataSplit> before = splits(table, first);
            Map<List<Object>, DataSplit> after = splits(table, second);
            before.keySet().removeIf(files -> after.remove(files) != null);
            long bytes = after.values().stream()
                    .flatMap(split -> split.dataFiles().stream())
                    .mapToLong(DataFileMeta::fileSize)
                    .sum();
            FileStoreTable current = table.copyWithLatestSchema();
            if (bytes > MOST_BYTES) {
                LOG.warn(
                        "Snapshot {} of {} has rewritten {} bytes, which is too much to compare, so its rows count as changed.",
                        second.id(),
                        table.name(),
                        bytes);
                return false;
            }
            return checksum(current, before.values()).equals(checksum(current, after.values()));
        } catch (IOException | RuntimeException e) {
            if (ExceptionUtils.findThrowable(e, FileNotFoundException.class).isEmpty()) {
                throw new IllegalStateException(
                        "Cannot read snapshot %s of %s: %s".formatted(second.id(), table.name(), e.getMessage()), e);
            }
            LOG.info("Snapshot {} of {} has lost files, so its rows count as changed.", first.id(), table.name());
            return false;
        }
    }

    /** By what they read. */
    private static Map<List<Object>, DataSplit> splits(FileStoreTable table, Snapshot snapshot) {
        Map<List<Object>, DataSplit> splits = new HashMap<>();
        for (DataSplit split : table.newSnapshotReader()
                .withSnapshot(snapshot)
                .dropStats()
                .read()
                .dataSplits()) {
            List<String> names =
                    split.dataFiles().stream().map(DataFileMeta::fileName).toList();
            splits.put(List.of(split.bucketPath(), names, split.deletionFiles()), split);
        }
        return splits;
    }

    /** The sum of the rows' digests, which their order does not change. */
    private static BigInteger checksum(FileStoreTable table, Collection<DataSplit> splits) throws IOException {
        var serializer = new InternalRowSerializer(table.rowType());
        BigInteger sum = BigInteger.ZERO;
        for (DataSplit split : splits) {
            try (RecordReader<InternalRow> reader = table.newRead().createReader(split)) {
                for (var batch = reader.readBatch(); batch != null; batch = reader.readBatch()) {
                    for (InternalRow row = batch.next(); row != null; row = batch.next()) {
                        BinaryRow binary = serializer.toBinaryRow(row);
                        binary.setRowKind(RowKind.INSERT);
                        UUID digest = UUID.nameUUIDFromBytes(binary.toBytes());
                        sum = sum.add(BigInteger.valueOf(digest.getMostSignificantBits())
                                        .shiftLeft(Long.SIZE))
                                .add(BigInteger.valueOf(digest.getLeastSignificantBits()));
                    }
                    batch.releaseBatch();
                }
            }
        }
        return sum;
    }
}
