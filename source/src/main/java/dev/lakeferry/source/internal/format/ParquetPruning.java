package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.filter.ColumnStats;
import dev.lakeferry.source.internal.filter.PredicateRewriter;
import dev.lakeferry.source.internal.filter.RowFilter;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.NamedReference;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.parquet.ParquetBloomRowGroupFilter;
import org.apache.iceberg.parquet.ParquetDictionaryRowGroupFilter;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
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
        if (projection.pruning().op() == Expression.Operation.TRUE) {
            return group -> true;
        }
        Schema schema = projection.schema();
        // The file says nothing of a column that comes from the partition or a default, or whose values are converted.
        Map<Integer, ColumnPath> asStored = new HashMap<>();
        for (ColumnDescriptor column : fileSchema.getColumns()) {
            PrimitiveType stored = column.getPrimitiveType();
            NestedField field = stored.getId() == null
                    ? null
                    : schema.findField(stored.getId().intValue());
            if (field != null
                    && binding.isStored(field)
                    && stored.equals(storedById.get(field.fieldId()))
                    && column.getMaxRepetitionLevel() == 0) {
                FlatType type = FlatType.of(field.type(), stored, projection.time(), field.name());
                if (type != null && type.prunable()) {
                    asStored.put(field.fieldId(), ColumnPath.get(column.getPath()));
                }
            }
        }
        Predicate<BlockMetaData> statistics = RowFilter.compile(schema.asStruct(), projection.pruning(), predicate -> {
            int id = predicate.ref().fieldId();
            ColumnPath path = predicate.term() instanceof BoundReference<?> ? asStored.get(id) : null;
            return group -> path == null || stats(schema, id, group, path).mayMatch(predicate);
        });
        Expression byValue = new ValueLookups(schema, asStored.keySet()).rewrite(projection.pruning());
        if (byValue.op() == Expression.Operation.TRUE) {
            return statistics;
        }
        var dictionaries = new ParquetDictionaryRowGroupFilter(schema, byValue);
        var blooms = new ParquetBloomRowGroupFilter(schema, byValue);
        return group -> statistics.test(group)
                && dictionaries.shouldRead(fileSchema, group, file.getDictionaryReader(group))
                && blooms.shouldRead(fileSchema, group, file.getBloomFilterDataReader(group));
    }

    private static ColumnStats stats(Schema schema, int id, BlockMetaData group, ColumnPath path) {
        Statistics<?> stats = group.getColumns().stream()
                .filter(chunk -> chunk.getPath().equals(path))
                .findFirst()
                .map(ColumnChunkMetaData::getStatistics)
                .orElse(null);
        if (stats == null) {
            return ColumnStats.UNKNOWN;
        }
        Type type = schema.findType(id);
        boolean bounded = stats.hasNonNullValue();
        return ColumnStats.of(
                schema,
                id,
                new ColumnStats.Recorded(
                        FileFormat.PARQUET,
                        group.getRowCount(),
                        stats.isNumNullsSet() ? stats.getNumNulls() : null,
                        null,
                        bounded ? bound(type, stats.genericGetMin(), stats.getMinBytes()) : null,
                        bounded ? bound(type, stats.genericGetMax(), stats.getMaxBytes()) : null));
    }

    /** Parquet and Iceberg serialize a bound alike, but for a decimal that is stored as an integer. */
    private static ByteBuffer bound(Type type, Object value, byte[] bytes) {
        return ByteBuffer.wrap(
                type instanceof Types.DecimalType && value instanceof Number unscaled
                        ? BigInteger.valueOf(unscaled.longValue()).toByteArray()
                        : bytes);
    }

    /** Weakens a filter to the lookups that a dictionary or a Bloom filter answers: those of values, never of nulls. */
    private static final class ValueLookups extends PredicateRewriter {
        private final Schema schema;
        private final Set<Integer> asStored;

        ValueLookups(Schema schema, Set<Integer> asStored) {
            this.schema = schema;
            this.asStored = asStored;
        }

        @Override
        public <T> Expression predicate(UnboundPredicate<T> predicate) {
            NestedField field =
                    predicate.term() instanceof NamedReference<T> column ? schema.findField(column.name()) : null;
            if (field == null || !asStored.contains(field.fieldId())) {
                return Expressions.alwaysTrue();
            }
            // Iceberg's filters tell -0.0 from 0.0, and have their own idea of uuids.
            boolean comparedAlike =
                    switch (field.type().typeId()) {
                        case FLOAT, DOUBLE, UUID -> false;
                        default -> true;
                    };
            return switch (predicate.op()) {
                case EQ, IN, LT, LT_EQ, GT, GT_EQ, STARTS_WITH -> comparedAlike ? predicate : Expressions.alwaysTrue();
                default -> Expressions.alwaysTrue();
            };
        }
    }
}
