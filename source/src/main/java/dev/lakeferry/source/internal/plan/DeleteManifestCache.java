package dev.lakeferry.source.internal.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;

/**
 * Reads delete manifests for {@link SnapshotDiff}, and keeps them for the next step, which mostly lists the same ones.
 */
@Internal
public final class DeleteManifestCache {
    private final Map<String, List<DeleteEntry>> parsed = new HashMap<>();
    private int schemaId = -1;

    List<DeleteEntry> read(Table table, ManifestFile manifest) {
        return parsed.computeIfAbsent(manifest.path(), path -> {
            PartitionSpec spec = Partitions.spec(table, manifest.partitionSpecId());
            List<DeleteEntry> deletes = new ArrayList<>();
            Manifests.forEachDeleteFile(table, manifest, file -> deletes.add(DeleteEntry.of(file, spec)));
            return deletes;
        });
    }

    /** Forgets all other manifests, and all of them after a schema change, which may have widened partition values. */
    void keepOnly(Table table, List<ManifestFile> from, List<ManifestFile> to) {
        if (schemaId != table.schema().schemaId()) {
            schemaId = table.schema().schemaId();
            parsed.clear();
        }
        parsed.keySet()
                .retainAll(Stream.concat(from.stream(), to.stream())
                        .map(ManifestFile::path)
                        .collect(Collectors.toSet()));
    }
}
