package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.PaimonRelease;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.FileStoreWrite;
import org.apache.paimon.operation.KeyValueFileStoreWrite;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fits Paimon's writers with our sort buffer and Parquet encoder, unless they are turned off or this Paimon has no place
 * for them. Sequence numbers, merge engines, changelogs, indexes and compaction stay Paimon's either way.
 */
@Internal
public final class FastPaths {
    private static final Logger LOG = LoggerFactory.getLogger(FastPaths.class);
    private static final Optional<String> LACKING = PaimonRelease.lacksForFastPaths();
    private static final AtomicBoolean LOGGED = new AtomicBoolean();

    private FastPaths() {}

    /** Call it before the first row. */
    static void fit(FileStoreWrite<?> write, CoreOptions options, IOManager disk) {
        if (write instanceof BaseAppendFileStoreWrite append) {
            fit(append, options);
        } else if (write instanceof KeyValueFileStoreWrite keyed && areOn(options)) {
            FastParts.fit(keyed, options, disk);
        }
    }

    /** The same for the write of a table with no key, which needs no folder to spill to. */
    public static void fit(BaseAppendFileStoreWrite write, CoreOptions options) {
        if (areOn(options)) {
            FastParts.fit(write, options);
        }
    }

    static boolean areOn(CoreOptions options) {
        String key = TableSupport.FAST_PATHS.key();
        boolean wanted = !options.toMap()
                .getOrDefault(key, System.getProperty(key, "true"))
                .strip()
                .equalsIgnoreCase("false");
        if (wanted && LACKING.isEmpty()) {
            return true;
        }
        if (!LOGGED.getAndSet(true)) {
            LOG.warn(
                    "Writing with Paimon's own sort buffer and Parquet encoder, which are slower: {}.",
                    wanted ? "the Paimon on the classpath lacks " + LACKING.orElseThrow() : key + " is false");
        }
        return false;
    }
}
