package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.FileTask;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ContentFile;

/**
 * One file in which {@link SnapshotDiff} found rows that were added or removed.
 *
 * @param rows no more rows than this come of it
 */
@Internal
public record FileChange(ManifestPosition position, ContentFile<?> file, FileTask task, long rows) {}
