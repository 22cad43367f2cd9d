package dev.lakeferry.sink.internal.table;

import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.CatalogOptions;
import org.apache.paimon.options.Options;

/** Paimon claims a snapshot id by a rename. Where that can replace a file, two committers can erase each other. */
final class AtomicCommits {
    private static final Set<String> NO_ATOMIC_RENAME =
            Set.of("s3", "s3a", "s3n", "s3p", "emr", "gs", "cos", "cosn", "obs", "wasb", "wasbs");

    private AtomicCommits() {}

    /** Refuses such a store, unless the user has turned the lock off by name. */
    static void requireWithoutLock(Path location, Map<String, String> options) {
        String scheme = location.toUri().getScheme();
        boolean onlyWriter = !Options.fromMap(options)
                .getOptional(CatalogOptions.LOCK_ENABLED)
                .orElse(true);
        if (scheme != null && NO_ATOMIC_RENAME.contains(scheme.toLowerCase(Locale.ROOT)) && !onlyWriter) {
            throw new IllegalArgumentException(
                    "Cannot commit safely on %s, which has no atomic rename: two committers could erase each other's snapshot. Use a JDBC or REST catalog, or set lock.enabled=false if nothing else ever writes or compacts this table."
                            .formatted(scheme));
        }
    }
}
