package dev.lakeferry.sink.internal.commit;

import static org.apache.paimon.deletionvectors.DeletionVectorsIndexFile.DELETION_VECTORS_INDEX;
import static org.apache.paimon.index.HashIndexFile.HASH_INDEX;

import dev.lakeferry.sink.internal.paimon.Bucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.operation.RestoreFiles;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** The data and index files of one bucket. {@link TrackedWriters} applies commits to it, to predict the table's. */
final class BucketFiles {
    private final Map<BucketLayout.File, DataFileMeta> files = new LinkedHashMap<>();
    private final List<IndexFileMeta> vectors = new ArrayList<>();
    private @Nullable IndexFileMeta keyIndex;

    static BucketFiles of(RestoreFiles restored) {
        var bucket = new BucketFiles();
        Objects.requireNonNullElse(restored.dataFiles(), List.<DataFileMeta>of())
                .forEach(bucket::add);
        bucket.vectors.addAll(Objects.requireNonNullElse(restored.deleteVectorsIndex(), List.of()));
        bucket.keyIndex = restored.dynamicBucketIndex();
        return bucket;
    }

    /** Reads many buckets in one scan. Their files have no statistics, so they serve only for comparing. */
    static Map<Bucket, BucketFiles> read(FileStoreTable table, @Nullable Snapshot snapshot, Set<Bucket> buckets) {
        Map<Bucket, BucketFiles> read = new HashMap<>();
        buckets.forEach(bucket -> read.put(bucket, new BucketFiles()));
        if (snapshot == null || buckets.isEmpty()) {
            return read;
        }
        Set<Integer> numbers = buckets.stream().map(Bucket::number).collect(Collectors.toSet());
        FileStoreScan scan = table.store()
                .newScan()
                .withSnapshot(snapshot)
                .withPartitionFilter(
                        buckets.stream().map(Bucket::partition).distinct().toList())
                .withBucketFilter(numbers::contains)
                .dropStats();
        for (ManifestEntry entry : scan.plan().files()) {
            BucketFiles bucket = read.get(new Bucket(entry.partition(), entry.bucket()));
            if (bucket != null) {
                bucket.add(entry.file());
            }
        }
        for (IndexManifestEntry entry : table.store().newIndexFileHandler().scan(snapshot, entry -> true)) {
            BucketFiles bucket = read.get(new Bucket(entry.partition(), entry.bucket()));
            if (bucket != null) {
                bucket.replace(entry.indexFile());
            }
        }
        return read;
    }

    void apply(DataIncrement added) {
        added.newFiles().forEach(this::add);
        added.newIndexFiles().forEach(this::replace);
    }

    void apply(CompactIncrement compaction) {
        compaction.compactBefore().forEach(file -> files.remove(BucketLayout.File.of(file)));
        compaction.compactAfter().forEach(this::add);
        vectors.removeAll(compaction.deletedIndexFiles());
        compaction.newIndexFiles().forEach(this::replace);
    }

    BucketLayout layout() {
        return new BucketLayout(
                Set.copyOf(files.keySet()),
                vectors.stream().map(IndexFileMeta::fileName).collect(Collectors.toSet()));
    }

    long maxSequenceNumber() {
        return files.values().stream()
                .mapToLong(DataFileMeta::maxSequenceNumber)
                .max()
                .orElse(-1);
    }

    /** Keeps only the file with the {@link #maxSequenceNumber}. */
    void forgetOlderFiles() {
        long max = maxSequenceNumber();
        files.values().removeIf(file -> file.maxSequenceNumber() < max);
    }

    /** The file that lists a dynamic bucket's keys, or "". */
    String keyIndexName() {
        return keyIndex == null ? "" : keyIndex.fileName();
    }

    /** These files, in place of those that the table gave. */
    RestoreFiles replacing(RestoreFiles restored) {
        return new RestoreFiles(
                restored.snapshot(),
                restored.totalBuckets(),
                new ArrayList<>(files.values()),
                keyIndex,
                new ArrayList<>(vectors),
                restored.sourceIndexPayloads());
    }

    private void add(DataFileMeta file) {
        files.put(BucketLayout.File.of(file), file);
    }

    /** A bucket has at most one index file of each of these kinds. */
    private void replace(IndexFileMeta index) {
        if (index.indexType().equals(HASH_INDEX)) {
            keyIndex = index;
        } else if (index.indexType().equals(DELETION_VECTORS_INDEX)) {
            vectors.clear();
            vectors.add(index);
        }
    }
}
