package dev.lakeferry.source.internal.format;

import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.parquet.ParquetBloomRowGroupFilter;
import org.apache.iceberg.parquet.ParquetDictionaryRowGroupFilter;
import org.apache.iceberg.parquet.ParquetMetricsRowGroupFilter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;

/** Decides from a row group's statistics, dictionaries and Bloom filters whether a row in it can pass the filter. */
final class ParquetPruning {
    private ParquetPruning() {}

    /** {@code fileSchema} has field ids, and {@code storedById} holds its fields. */
    static Predicate<BlockMetaData> mayMatch(
            ParquetFileReader file,
            MessageType fileSchema,
            Map<Integer, org.apache.parquet.schema.Type> storedById,
            Projection projection,
            FieldBinding binding) {
        Expression filter = SafePruning.of(projection, field -> {
            if (!binding.isStored(field) || !(storedById.get(field.fieldId()) instanceof PrimitiveType stored)) {
                return false;
            }
            FlatType type = FlatType.of(field.type(), stored, projection.time(), field.name());
            return type != null && type.prunable();
        });
        if (filter.op() == Expression.Operation.TRUE) {
            return group -> true;
        }
        var statistics = new ParquetMetricsRowGroupFilter(projection.schema(), filter);
        var dictionaries = new ParquetDictionaryRowGroupFilter(projection.schema(), filter);
        var blooms = new ParquetBloomRowGroupFilter(projection.schema(), filter);
        return group -> statistics.shouldRead(fileSchema, group)
                && dictionaries.shouldRead(fileSchema, group, file.getDictionaryReader(group))
                && blooms.shouldRead(fileSchema, group, file.getBloomFilterDataReader(group));
    }
}
