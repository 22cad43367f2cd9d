package dev.lakeferry.sql.internal.iceberg;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.transforms.Transforms;

/** The part of an Iceberg table's partitioning that Flink can name: top-level columns with no transform. */
final class IdentityPartitions {
    private IdentityPartitions() {}

    static List<String> columns(Table table) {
        return fields(table.spec(), table)
                .map(field -> table.schema().findColumnName(field.sourceId()))
                .toList();
    }

    /** Those that the current files are in. It reads all manifests. */
    static List<Map<String, String>> values(Table table) {
        Set<Map<String, String>> partitions = new LinkedHashSet<>();
        try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
            for (FileScanTask task : tasks) {
                Map<String, String> values = new LinkedHashMap<>();
                PartitionSpec spec = task.spec();
                fields(spec, table)
                        .forEach(field -> values.put(
                                table.schema().findColumnName(field.sourceId()),
                                Transforms.identity()
                                        .toHumanString(
                                                spec.partitionType().fieldType(field.name()),
                                                task.partition()
                                                        .get(spec.fields().indexOf(field), Object.class))));
                partitions.add(values);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        partitions.removeIf(Map::isEmpty);
        return List.copyOf(partitions);
    }

    private static Stream<PartitionField> fields(PartitionSpec spec, Table table) {
        return spec.fields().stream()
                .filter(field -> field.transform().isIdentity()
                        && table.schema().asStruct().field(field.sourceId()) != null);
    }
}
