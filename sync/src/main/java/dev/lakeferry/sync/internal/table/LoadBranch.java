package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.utils.BranchManager;
import org.jspecify.annotations.Nullable;

/**
 * The Paimon branch in which a long load saves its finished work. Writers build on it as on any table, readers of the target do
 * not see it, and it lives in the table's folder alone, whatever the catalog. Paimon's orphan cleaning spares its files, unless
 * that asks a REST catalog for the branches.
 */
@Internal
public final class LoadBranch {
    private static final String NAME = "lakeferry-load";
    /** What a commit does beside adding files is for the target's own commit to do. */
    private static final Pattern SIDE_EFFECTS = Pattern.compile(
            "(metadata\\.iceberg|commit\\.callbacks?|commit\\.strict-mode|tag|row-tracking|metastore|partition\\.mark-done-action)(\\..*)?");

    private final FileStoreTable target;
    private final String name;
    private final FileStoreTable table;

    public LoadBranch(FileStoreTable target) {
        String branch = target.coreOptions().branch();
        Map<String, String> options = new HashMap<>(target.schema().options());
        options.keySet().removeIf(SIDE_EFFECTS.asMatchPredicate());
        this.target = target;
        this.name = BranchManager.isMainBranch(branch) ? NAME : NAME + "-" + branch;
        options.put(CoreOptions.BRANCH.key(), name);
        this.table = FileStoreTableFactory.create(
                target.fileIO(), target.location(), target.schema().copy(options), CatalogEnvironment.empty());
    }

    /** The branch, at the target's schema. */
    public FileStoreTable table() {
        return table;
    }

    /** The same for a commit, which then expires nothing: the changelog of every save is still needed. */
    public FileStoreTable forCommit() throws IOException {
        for (long id : target.schemaManager().listAllIds()) {
            if (!table.schemaManager().schemaExists(id)) {
                table.fileIO()
                        .tryToWriteAtomic(
                                table.schemaManager().toSchemaPath(id),
                                target.schemaManager().schema(id).toString());
            }
        }
        Map<String, String> options = new HashMap<>(table.schema().options());
        options.put(CoreOptions.WRITE_ONLY.key(), "true");
        return table.copy(table.schema().copy(options));
    }

    public boolean exists() throws IOException {
        return table.fileIO().exists(folder());
    }

    public @Nullable Snapshot latest() {
        return table.snapshotManager().latestSnapshot();
    }

    /** All that was saved, as new files for the target. */
    public List<CommitMessage> contents() {
        Map<List<Object>, CommitMessageImpl> buckets = new LinkedHashMap<>();
        BiFunction<BinaryRow, Integer, DataIncrement> bucket = (partition, number) -> buckets.computeIfAbsent(
                        List.of(partition, number),
                        key -> new CommitMessageImpl(
                                partition,
                                number,
                                table.coreOptions().bucket(),
                                new DataIncrement(
                                        new ArrayList<>(), List.of(), new ArrayList<>(), new ArrayList<>(), List.of()),
                                CompactIncrement.emptyIncrement()))
                .newFilesIncrement();
        Snapshot latest = requireNonNull(latest());
        table.store()
                .newScan()
                .withSnapshot(latest)
                .plan()
                .files()
                .forEach(file ->
                        bucket.apply(file.partition(), file.bucket()).newFiles().add(file.file()));
        indexes(latest)
                .forEach(index -> bucket.apply(index.partition(), index.bucket())
                        .newIndexFiles()
                        .add(index.indexFile()));
        for (Snapshot snapshot : snapshots()) {
            table.store()
                    .newScan()
                    .withSnapshot(snapshot)
                    .withKind(ScanMode.CHANGELOG)
                    .plan()
                    .files()
                    .forEach(file -> bucket.apply(file.partition(), file.bucket())
                            .changelogFiles()
                            .add(file.file()));
        }
        return List.copyOf(buckets.values());
    }

    /**
     * The names of the saved data files that someone has deleted.
     *
     * @throws FileNotFoundException if another kind of file is gone, so that nothing saved can be used
     */
    public Set<String> missingFiles() throws IOException {
        Map<Path, Set<String>> listed = new HashMap<>();
        Set<String> missing = new HashSet<>();
        for (CommitMessage message : contents()) {
            DataIncrement bucket = ((CommitMessageImpl) message).newFilesIncrement();
            DataFilePathFactory paths =
                    table.store().pathFactory().createDataFilePathFactory(message.partition(), message.bucket());
            for (DataFileMeta file : Stream.concat(bucket.newFiles().stream(), bucket.changelogFiles().stream())
                    .toList()) {
                for (Path path : file.collectFiles(paths)) {
                    if (!namesIn(path.getParent(), listed).contains(path.getName())) {
                        missing.add(file.fileName());
                    }
                }
            }
        }
        for (IndexManifestEntry index : indexes(requireNonNull(latest()))) {
            Path path = table.store().newIndexFileHandler().filePath(index);
            if (!namesIn(path.getParent(), listed).contains(path.getName())) {
                throw new FileNotFoundException(path.toString());
            }
        }
        return missing;
    }

    /** Deletes the branch and its manifests. Its data files are the target's by now, or are deleted as abandoned. */
    public void drop() throws IOException {
        Set<String> manifests = new HashSet<>();
        Set<IndexManifestEntry> replacedIndexes = new HashSet<>();
        try {
            List<IndexManifestEntry> previous = List.of();
            for (Snapshot snapshot : snapshots()) {
                table.store()
                        .manifestListFactory()
                        .create()
                        .readAllManifests(snapshot)
                        .forEach(manifest -> manifests.add(manifest.fileName()));
                Stream.of(
                                snapshot.baseManifestList(),
                                snapshot.deltaManifestList(),
                                snapshot.changelogManifestList(),
                                snapshot.indexManifest())
                        .filter(Objects::nonNull)
                        .forEach(manifests::add);
                replacedIndexes.addAll(previous);
                previous = indexes(snapshot);
                previous.forEach(replacedIndexes::remove);
            }
            // A second sync may have saved once more while the first was publishing.
            target.latestSnapshot().ifPresent(published -> indexes(published).forEach(replacedIndexes::remove));
        } catch (RuntimeException e) {
            if (!isGone(e)) {
                throw e;
            }
        }
        table.fileIO().delete(folder(), true);
        manifests.forEach(manifest ->
                table.fileIO().deleteQuietly(table.store().pathFactory().toManifestFilePath(manifest)));
        replacedIndexes.forEach(table.store().newIndexFileHandler()::deleteIndexFile);
    }

    /** Whether a failure to read the branch comes from a file that someone has deleted. */
    public static boolean isGone(Exception failure) {
        return ExceptionUtils.findThrowable(failure, FileNotFoundException.class)
                .isPresent();
    }

    private List<Snapshot> snapshots() {
        Snapshot latest = latest();
        return LongStream.rangeClosed(Snapshot.FIRST_SNAPSHOT_ID, latest == null ? 0 : latest.id())
                .mapToObj(table.snapshotManager()::snapshot)
                .toList();
    }

    private List<IndexManifestEntry> indexes(Snapshot snapshot) {
        return table.store().newIndexFileHandler().scan(snapshot, index -> true);
    }

    private Set<String> namesIn(Path folder, Map<Path, Set<String>> listed) throws IOException {
        Set<String> names = listed.get(folder);
        if (names == null) {
            names = !table.fileIO().exists(folder)
                    ? Set.of()
                    : Arrays.stream(table.fileIO().listStatus(folder))
                            .map(file -> file.getPath().getName())
                            .collect(Collectors.toSet());
            listed.put(folder, names);
        }
        return names;
    }

    private Path folder() {
        return new Path(BranchManager.branchPath(table.location(), name));
    }
}
