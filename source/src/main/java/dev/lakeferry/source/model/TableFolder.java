package dev.lakeferry.source.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.jspecify.annotations.Nullable;

/**
 * Checks a table whose folder says which metadata file is current. Iceberg starts at the version that {@code
 * version-hint.text} names, and goes on while the next one exists. So a wrong hint makes it fail, or silently read an
 * old state. If the hint is missing or holds no number it takes the newest file, which needs no check.
 */
final class TableFolder {
    private static final Pattern VERSION = Pattern.compile("v(\\d{1,9})(\\.gz)?\\.metadata\\.json(\\.gz)?");

    private final TableAddress address;
    private final Path root;
    private final Path metadata;
    private final Path hintFile;
    private final Configuration hadoop;
    private int lastVersion = Integer.MAX_VALUE;
    private @Nullable Table last;
    private @Nullable FolderWatch watch;
    /** Taken before {@link #last} was read: one from after it could be that of a newer file. */
    private FolderWatch.@Nullable Stamp stamp;

    TableFolder(TableAddress address, Path root, Configuration hadoop) {
        this.address = address;
        this.root = root;
        this.metadata = new Path(root, "metadata");
        this.hintFile = new Path(metadata, "version-hint.text");
        this.hadoop = hadoop;
    }

    Path root() {
        return root;
    }

    /**
     * Runs Iceberg's load, which gives null for no table. Listing the folder is slow, so that is done only at the first
     * load, when the version has gone back, and to explain a failure.
     */
    @Nullable
    Table load(Supplier<@Nullable Table> iceberg) {
        return load(iceberg, watch == null ? null : watch.stamp());
    }

    /** As {@link #load}, but it gives the same table again if the folder shows no change. */
    @Nullable
    Table poll(Supplier<@Nullable Table> iceberg) {
        FolderWatch.Stamp now = watch == null ? null : watch.stamp();
        return now != null && now.equals(stamp) ? last : load(iceberg, now);
    }

    private @Nullable Table load(Supplier<@Nullable Table> iceberg, FolderWatch.@Nullable Stamp before) {
        stamp = null;
        last = null;
        Table table;
        try {
            table = iceberg.get();
        } catch (RuntimeException e) {
            check(true);
            throw e;
        }
        Path file = table instanceof HasTableOperations loaded
                ? new Path(loaded.operations().current().metadataFileLocation())
                : null;
        int version = file == null ? -1 : versionOf(file);
        if (version < lastVersion) {
            check(false);
        }
        if (version == lastVersion) {
            stamp = before;
        }
        watch = file == null || version < 0 ? null : new FolderWatch(file, version, hintFile, hadoop);
        lastVersion = version;
        last = table;
        return table;
    }

    private void check(boolean failed) {
        try {
            FileSystem files = metadata.getFileSystem(hadoop);
            Integer hint = hint(files);
            NavigableMap<Integer, Path> versions = versions(files);
            if (versions.isEmpty()) {
                return;
            }
            // A commit may race one listing, but not two that are alike.
            if (hint != null
                    && !leadsToNewest(hint, versions)
                    && versions.equals(versions(files))
                    && hint.equals(hint(files))) {
                throw wrongHint(hint, versions);
            }
            if (failed) {
                MetadataFile.checkInFolder(
                        address, HadoopInputFile.fromPath(versions.lastEntry().getValue(), files, hadoop));
            }
        } catch (IOException unreachable) {
            // This is only a second look: a store that is down or allows no listing leaves Iceberg's answer standing.
        }
    }

    private static boolean leadsToNewest(int hint, NavigableMap<Integer, Path> versions) {
        return versions.containsKey(hint) && versions.tailMap(hint).size() == versions.lastKey() - hint + 1;
    }

    private Refusal wrongHint(int hint, NavigableMap<Integer, Path> versions) {
        String newest = versions.lastEntry().getValue().getName();
        String cause = hint > versions.lastKey()
                ? "but the newest metadata file is %s. Restore v%s.metadata.json if it was lost. Otherwise delete"
                        .formatted(newest, hint)
                : "and metadata files between that and %s are gone. Delete".formatted(newest);
        return new Refusal(
                "Cannot tell the current state of Iceberg table %s: %s names version %s, %s version-hint.text, and the newest file is read."
                        .formatted(address, Secrets.withoutUserInfo(hintFile.toString()), hint, cause));
    }

    private @Nullable Integer hint(FileSystem files) {
        try (InputStream in = files.open(hintFile)) {
            return Integer.valueOf(
                    new String(in.readNBytes(32), UTF_8).lines().findFirst().orElse(""));
        } catch (IOException | NumberFormatException missingOrDamaged) {
            return null;
        }
    }

    private NavigableMap<Integer, Path> versions(FileSystem files) throws IOException {
        NavigableMap<Integer, Path> versions = new TreeMap<>();
        for (FileStatus file : files.listStatus(metadata, path -> versionOf(path) >= 0)) {
            versions.put(versionOf(file.getPath()), file.getPath());
        }
        return versions;
    }

    private static int versionOf(Path file) {
        Matcher name = VERSION.matcher(file.getName());
        return name.matches() ? Integer.parseInt(name.group(1)) : -1;
    }
}
