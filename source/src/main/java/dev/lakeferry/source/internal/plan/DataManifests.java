package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.ReadSpec;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/** Lists the files of data manifests for {@link SnapshotDiff}, leaving out those that the filter rules out. */
final class DataManifests {
    private final Table table;
    private final ReadSpec read;
    private final ManifestStats stats;
    private final Map<Integer, FilePruning> pruningBySpec = new HashMap<>();
    private final boolean statistics;

    /** With {@code statistics}, the files carry their column statistics. */
    DataManifests(Table table, ReadSpec read, ManifestStats stats, boolean statistics) {
        this.table = table;
        this.read = read;
        this.stats = stats;
        this.statistics = statistics;
    }

    /** The live files that may hold a wanted row. */
    CloseableIterable<DataFile> wanted(ManifestFile manifest) {
        if (!read.filtered() || !read.statistics()) {
            return live(manifest, statistics);
        }
        FilePruning pruning = pruningBySpec.computeIfAbsent(
                manifest.partitionSpecId(), id -> new FilePruning(read, Partitions.spec(table, id), stats));
        return pruning.mayMatch(manifest)
                ? CloseableIterable.filter(live(manifest, true), pruning::mayMatch)
                : CloseableIterable.empty();
    }

    private CloseableIterable<DataFile> live(ManifestFile manifest, boolean withStatistics) {
        return withStatistics
                ? Manifests.dataFilesWithStatistics(table, manifest)
                : Manifests.dataFiles(table, manifest);
    }
}
