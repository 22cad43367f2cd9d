package dev.lakeferry.source.internal.read;

import dev.lakeferry.source.internal.split.StoredFile;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** Tells a file that is lost from one that snapshot expiry removed after it was planned, which is ordinary upkeep. */
final class ListedFiles {
    private ListedFiles() {}

    /** Whether any snapshot that the table has now holds the file. It may read every manifest. */
    static boolean contain(Table table, StoredFile file) throws IOException {
        table.refresh();
        Set<String> seen = new HashSet<>();
        for (Snapshot snapshot : table.snapshots()) {
            for (ManifestFile manifest : snapshot.allManifests(table.io())) {
                if (seen.add(manifest.path()) && holds(table, manifest, file)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean holds(Table table, ManifestFile manifest, StoredFile file) throws IOException {
        try (ManifestReader<? extends ContentFile<?>> entries = manifest.content() == ManifestContent.DATA
                ? ManifestFiles.read(manifest, table.io(), table.specs())
                : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
            for (ContentFile<?> live : entries.select(List.of("file_path"))) {
                if (live.location().equals(file.path())) {
                    return true;
                }
            }
            return false;
        }
    }
}
