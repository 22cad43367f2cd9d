package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.UnresolvedUserDefinedType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;

/** Turns a Paimon schema into Flink's columns, and a {@code CREATE TABLE} into a Paimon schema. */
final class PaimonSchemas {
    private PaimonSchemas() {}

    static RowType rowType(List<DataField> fields) {
        return new RowType(fields.stream()
                .map(field -> new RowType.RowField(field.name(), type(field.name(), field.type()), field.description()))
                .toList());
    }

    /** The table's options, without those that Paimon adds as it loads one. */
    static Map<String, String> options(Map<String, String> loaded) {
        Map<String, String> options = new HashMap<>(loaded);
        options.keySet().removeAll(Set.of(CoreOptions.PATH.key(), CoreOptions.BRANCH.key()));
        // A REST catalog adds its audit fields, also those that its server has left out.
        options.values().removeIf(Objects::isNull);
        return options;
    }

    /** Refuses what a Paimon table cannot keep. */
    static Schema schema(Object name, ResolvedCatalogTable table, Map<String, String> typed) {
        ResolvedSchema declared = table.getResolvedSchema();
        Stream.concat(
                        declared.getColumns().stream()
                                .filter(column -> !column.isPhysical())
                                .map(Column::getName),
                        declared.getWatermarkSpecs().stream().map(WatermarkSpec::getRowtimeAttribute))
                .findFirst()
                .ifPresent(column -> {
                    throw new ValidationException(
                            "Cannot create %s with column '%s': computed columns, metadata and watermarks serve only readers. Leave them out, or with LIKE add (EXCLUDING GENERATED EXCLUDING METADATA EXCLUDING WATERMARKS)."
                                    .formatted(name, column));
                });
        Map<String, String> options = new HashMap<>();
        typed.forEach((key, value) -> options.put(key.strip(), value.strip()));
        options.values().removeIf(String::isEmpty);
        TableSupport.checkKnown(options.keySet());
        table.getDistribution().ifPresent(buckets -> distribute(name, buckets, options));
        var columns = new RowType(declared.getColumns().stream()
                .map(column -> new RowType.RowField(
                        column.getName(),
                        column.getDataType().getLogicalType(),
                        column.getComment().orElse(null)))
                .toList());
        var schema = new Schema(
                PaimonColumns.rowType(columns).getFields(),
                table.getPartitionKeys(),
                DeclaredColumns.key(declared),
                options,
                table.getComment());
        PaimonColumns.check(name.toString(), schema);
        return schema;
    }

    private static void distribute(Object name, TableDistribution buckets, Map<String, String> options) {
        if (buckets.getKind() == TableDistribution.Kind.RANGE
                || options.containsKey(CoreOptions.BUCKET.key())
                || options.containsKey(CoreOptions.BUCKET_KEY.key())) {
            throw new ValidationException(
                    "Cannot create %s as %s. Distribute by hash, and give either that clause or the options 'bucket' and 'bucket-key'."
                            .formatted(name, buckets.toString().strip()));
        }
        buckets.getBucketCount().ifPresent(count -> options.put(CoreOptions.BUCKET.key(), count.toString()));
        if (!buckets.getBucketKeys().isEmpty()) {
            options.put(CoreOptions.BUCKET_KEY.key(), String.join(",", buckets.getBucketKeys()));
        }
    }

    private static LogicalType type(String column, DataType type) {
        LogicalType converted;
        if (type instanceof org.apache.paimon.types.RowType row) {
            converted = rowType(row.getFields());
        } else if (type instanceof org.apache.paimon.types.ArrayType array) {
            converted = new ArrayType(type(column, array.getElementType()));
        } else if (type instanceof org.apache.paimon.types.MultisetType multiset) {
            converted = new MultisetType(type(column, multiset.getElementType()));
        } else if (type instanceof org.apache.paimon.types.MapType map) {
            converted = new MapType(type(column, map.getKeyType()), type(column, map.getValueType()));
        } else {
            converted = plain(column, type);
        }
        return converted.copy(type.isNullable());
    }

    /** Both spell their plain types as SQL does. */
    private static LogicalType plain(String column, DataType type) {
        try {
            LogicalType parsed = LogicalTypeParser.parse(type.asSQLString(), PaimonSchemas.class.getClassLoader());
            if (!(parsed instanceof UnresolvedUserDefinedType)) {
                return parsed;
            }
        } catch (ValidationException e) {
            // The error below says more.
        }
        throw new ValidationException(
                "Cannot use column '%s': this Flink has no type for Paimon's %s. A VARIANT needs Flink 2.1 or later."
                        .formatted(column, type.asSQLString()));
    }
}
