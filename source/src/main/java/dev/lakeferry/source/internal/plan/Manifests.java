package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The one way in which the source reads manifest lists and manifests. Avro reads a truncated file as one with fewer
 * entries, and a missing entry would look like deleted rows. So each file is checked against the counts in the
 * metadata, and one that falls short gives a {@link Refusal} that names it.
 */
@Internal
public final class Manifests {
    private static final List<String> NO_STATISTICS = List.of(
            "content",
            "file_path",
            "file_format",
            "partition",
            "record_count",
            "file_size_in_bytes",
            "key_metadata",
            "split_offsets");

    private Manifests() {}

    /** The snapshot's data manifests; none for null, which is an empty table. */
    public static List<ManifestFile> data(Table table, @Nullable Snapshot snapshot) {
        return listed(table, snapshot, ManifestContent.DATA);
    }

    /** The snapshot's delete manifests; none for null. */
    public static List<ManifestFile> deletes(Table table, @Nullable Snapshot snapshot) {
        return listed(table, snapshot, ManifestContent.DELETES);
    }

    /** Gives each live file of a data manifest, without its column statistics. */
    public static void forEachDataFile(Table table, ManifestFile manifest, Consumer<DataFile> action) {
        forEach(dataFiles(table, manifest), action);
    }

    static CloseableIterable<DataFile> dataFiles(Table table, ManifestFile manifest) {
        return live(
                table,
                manifest,
                io -> ManifestFiles.read(manifest, io, table.specs()).select(NO_STATISTICS));
    }

    static CloseableIterable<DataFile> dataFilesWithStatistics(Table table, ManifestFile manifest) {
        return live(table, manifest, io -> ManifestFiles.read(manifest, io, table.specs()));
    }

    /** Gives each live file of a delete manifest. */
    public static void forEachDeleteFile(Table table, ManifestFile manifest, Consumer<DeleteFile> action) {
        forEach(live(table, manifest, io -> ManifestFiles.readDeleteManifest(manifest, io, table.specs())), action);
    }

    private static <F> void forEach(CloseableIterable<F> files, Consumer<F> action) {
        try (files) {
            files.forEach(action);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<ManifestFile> listed(Table table, @Nullable Snapshot snapshot, ManifestContent content) {
        if (snapshot == null) {
            return List.of();
        }
        String shortfall = new SnapshotTotals(table, content).shortfall(snapshot);
        if (shortfall != null) {
            throw new Refusal(WholeFileIO.damaged(table, String.valueOf(snapshot.manifestListLocation()), shortfall)
                    + " If the file is whole and the snapshot's summary is wrong, rewrite the table's manifests.");
        }
        return new WholeFileIO(table).manifests(snapshot, content);
    }

    private static <F> CloseableIterable<F> live(
            Table table, ManifestFile manifest, Function<FileIO, CloseableIterable<F>> open) {
        if (!manifest.hasAddedFiles() && !manifest.hasExistingFiles()) {
            return CloseableIterable.empty();
        }
        var io = new WholeFileIO(table);
        CloseableIterable<F> files = open.apply(io);
        return CloseableIterable.combine(() -> new Counted<>(io, manifest, io.decode(files::iterator)), files);
    }

    /** Before it ends, it holds the number of live entries against the one in the manifest list. */
    private static final class Counted<F> implements Iterator<F> {
        private final WholeFileIO io;
        private final ManifestFile manifest;
        private final Iterator<F> files;
        private long seen;

        Counted(WholeFileIO io, ManifestFile manifest, Iterator<F> files) {
            this.io = io;
            this.manifest = manifest;
            this.files = files;
        }

        @Override
        public boolean hasNext() {
            if (io.decode(files::hasNext)) {
                return true;
            }
            Integer added = manifest.addedFilesCount();
            Integer existing = manifest.existingFilesCount();
            // A length proves nothing against right counts: tools that move a table rewrite its paths and keep the
            // old lengths. Version 1 may leave the counts out.
            if (added == null || existing == null) {
                if (io.length() < manifest.length()) {
                    throw io.refuse("it has %s bytes, and should have %s".formatted(io.length(), manifest.length()));
                }
            } else if (seen < added + existing || (seen > added + existing && io.length() != manifest.length())) {
                throw io.refuse("it lists %s live files, and should list %s".formatted(seen, added + existing));
            }
            return false;
        }

        @Override
        public F next() {
            seen++;
            return io.decode(files::next);
        }
    }
}
