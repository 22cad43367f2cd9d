package dev.lakeferry.source.internal.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Tells {@link SnapshotDiff} which data files two snapshots share, reading only the manifests that they do not share.
 */
final class KeptFiles {
    private record Entry(
            BitSet kept, int position, @Nullable Entry twin) {}

    private final Set<String> sharedManifests = new HashSet<>();
    private final Map<String, BitSet> keptEntries = new HashMap<>();

    private final Map<String, Integer> liveEntries = new HashMap<>();

    KeptFiles(Table table, List<ManifestFile> from, List<ManifestFile> to) {
        from.forEach(manifest -> sharedManifests.add(manifest.path()));
        sharedManifests.retainAll(to.stream().map(ManifestFile::path).collect(Collectors.toSet()));
        Map<UUID, Entry> unmatched = new HashMap<>();
        for (ManifestFile manifest : from) {
            if (!shared(manifest)) {
                BitSet kept = entriesOf(manifest);
                read(
                        table,
                        manifest,
                        file -> unmatched.compute(identity(file), (id, twin) -> new Entry(kept, position(file), twin)));
            }
        }
        for (ManifestFile manifest : to) {
            if (!shared(manifest) && !unmatched.isEmpty()) {
                BitSet kept = entriesOf(manifest);
                // A file that is listed twice counts twice, as it does in a scan.
                read(
                        table,
                        manifest,
                        file -> unmatched.computeIfPresent(identity(file), (id, entry) -> {
                            entry.kept().set(entry.position());
                            kept.set(position(file));
                            return entry.twin();
                        }));
            }
        }
    }

    /** Whether the other snapshot has every file of this manifest, as after a commit that merged manifests. */
    boolean allKept(ManifestFile manifest) {
        Integer live = liveEntries.get(manifest.path());
        return shared(manifest) || (live != null && live == entriesOf(manifest).cardinality());
    }

    private boolean shared(ManifestFile manifest) {
        return sharedManifests.contains(manifest.path());
    }

    boolean kept(ManifestFile manifest, DataFile file) {
        return shared(manifest) || entriesOf(manifest).get(position(file));
    }

    private void read(Table table, ManifestFile manifest, Consumer<DataFile> action) {
        Manifests.forEachDataFile(
                table, manifest, action.andThen(file -> liveEntries.merge(manifest.path(), 1, Integer::sum)));
    }

    private BitSet entriesOf(ManifestFile manifest) {
        return keptEntries.computeIfAbsent(manifest.path(), path -> new BitSet());
    }

    private static int position(DataFile file) {
        return Math.toIntExact(file.pos());
    }

    /** A digest, since a million paths would not fit a JobManager's heap. */
    private static UUID identity(DataFile file) {
        return UUID.nameUUIDFromBytes(
                (file.dataSequenceNumber() + " " + Partitions.key(file) + " " + file.location()).getBytes(UTF_8));
    }
}
