package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.spec.ReadSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.ManifestEvaluator;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.io.CloseableIterable;

/** Reads the data manifests of one table, leaving out what the filter rules out. */
final class DataManifests {
    private final Table table;
    private final ReadSpec read;
    // Bound to field ids, so a column that is renamed while the job runs still prunes right.
    private final Expression filter;
    private final InclusiveMetricsEvaluator metrics;
    private final boolean statistics;

    DataManifests(Table table, ReadSpec read, boolean statistics) {
        this.table = table;
        this.read = read;
        this.filter = Binder.bind(read.table().asStruct(), read.filter(), true);
        this.metrics = new InclusiveMetricsEvaluator(read.table(), read.filter(), true);
        this.statistics = statistics || read.filtered();
    }

    /** The live files that may hold a wanted row. */
    CloseableIterable<DataFile> wanted(ManifestFile manifest) {
        if (!read.filtered()) {
            return live(manifest, statistics);
        }
        PartitionSpec spec = Partitions.spec(table, manifest.partitionSpecId());
        Expression partitions = Projections.inclusive(spec).project(filter);
        if (!ManifestEvaluator.forPartitionFilter(partitions, spec, true).eval(manifest)) {
            return CloseableIterable.empty();
        }
        var evaluator = new Evaluator(spec.partitionType(), partitions, true);
        return CloseableIterable.filter(
                live(manifest, true), file -> evaluator.eval(file.partition()) && metrics.eval(file));
    }

    void forEachLive(ManifestFile manifest, Consumer<DataFile> action) {
        try (CloseableIterable<DataFile> files = live(manifest, false)) {
            files.forEach(action);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private CloseableIterable<DataFile> live(ManifestFile manifest, boolean withStatistics) {
        return withStatistics
                ? Manifests.dataFilesWithStatistics(table, manifest)
                : Manifests.dataFiles(table, manifest);
    }
}
