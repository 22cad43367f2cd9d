package dev.lakeferry.sync.internal.table;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.Schemas;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.model.TimeMapping;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.jspecify.annotations.Nullable;

/**
 * The Iceberg columns that one Paimon schema is a copy of. They are kept in that schema's options, since Paimon's field
 * ids are its own and a later change must be matched by Iceberg's.
 *
 * @param schema with the derived columns at its end
 */
@Internal
public record MirroredColumns(
        String tableUuid, Schema schema, TimeMapping time, boolean variantAsBytes, List<DerivedColumn> derived) {
    private static final String DERIVED = "lakeferry.derived-columns";
    private static final String TABLE_UUID = "lakeferry.source-uuid";
    private static final String SCHEMA = "lakeferry.source-schema";
    private static final String TIME = "lakeferry.source-time";
    private static final String VARIANT_AS_BYTES = "lakeferry.source-variant-as-bytes";

    /** Null for a schema that no sync has written. */
    public static @Nullable MirroredColumns of(TableSchema paimon) {
        return of(paimon.options());
    }

    private static @Nullable MirroredColumns of(Map<String, String> options) {
        String json = options.get(SCHEMA);
        return json == null
                ? null
                : new MirroredColumns(
                        requireNonNull(options.get(TABLE_UUID)),
                        SchemaParser.fromJson(json),
                        TimeMapping.valueOf(requireNonNull(options.get(TIME))),
                        Boolean.parseBoolean(options.get(VARIANT_AS_BYTES)),
                        JsonUtil.parse(options.getOrDefault(DERIVED, "[]"), DerivedColumn::fromJson));
    }

    public static MirroredColumns of(Table source, SyncDefinition definition) {
        return new MirroredColumns(
                TableLoader.uuid(source),
                DerivedColumn.append(definition.derived(), definition.output(source.schema())),
                definition.time(),
                definition.variantAsBytes(),
                definition.derived());
    }

    public Map<String, String> toOptions() {
        Map<String, String> options = new HashMap<>(Map.of(
                TABLE_UUID,
                tableUuid,
                SCHEMA,
                SchemaParser.toJson(schema),
                TIME,
                time.name(),
                VARIANT_AS_BYTES,
                Boolean.toString(variantAsBytes)));
        if (!derived.isEmpty()) {
            options.put(DERIVED, DerivedColumn.toJson(derived).toString());
        }
        return options;
    }

    /** The partition columns of a table with these options, as {@code --partition-by} takes them. */
    static List<String> describePartitions(List<String> names, Map<String, String> options) {
        MirroredColumns columns = of(options);
        Map<String, String> described = new HashMap<>();
        if (columns != null) {
            columns.derived.forEach(column -> described.put(column.name(), column.describe(columns.schema)));
        }
        return names.stream().map(name -> described.getOrDefault(name, name)).toList();
    }

    /** Whether a sync altered the table from the one schema to the next. */
    static boolean changed(TableSchema previous, TableSchema next) {
        return next.options().containsKey(SCHEMA)
                && Stream.of(TABLE_UUID, SCHEMA, TIME, VARIANT_AS_BYTES)
                        .anyMatch(key -> !Objects.equals(
                                previous.options().get(key), next.options().get(key)));
    }

    /** Whether these are still the columns that the source gives under this definition. */
    public boolean match(Table source, SyncDefinition definition) {
        return toOptions().equals(of(source, definition).toOptions());
    }

    public RowType flinkType() {
        return FlinkTypes.rowType(schema, time);
    }

    /**
     * The columns to read the source in. One is required only where the target forbids null: a snapshot of the source may be
     * older than the change that filled a column and made it required.
     */
    public Schema readFor(TableSchema target) {
        Map<Integer, DataField> fields = paimonFields(target);
        return Schemas.optionalUnless(
                new Schema(schema.columns().stream()
                        .filter(column -> !DerivedColumn.isDerived(column.fieldId()))
                        .toList()),
                id -> !requireNonNull(fields.get(id)).type().isNullable());
    }

    /** The target's field for each Iceberg field of a struct, by Iceberg's id. */
    Map<Integer, DataField> paimonFields(TableSchema target) {
        Map<Integer, DataField> fields = new HashMap<>();
        collect(schema.asStruct(), target.logicalRowType(), fields);
        return fields;
    }

    private static void collect(Type iceberg, DataType paimon, Map<Integer, DataField> fields) {
        if (paimon instanceof ArrayType array) {
            collect(iceberg.asListType().elementType(), array.getElementType(), fields);
        } else if (paimon instanceof MapType map) {
            collect(iceberg.asMapType().keyType(), map.getKeyType(), fields);
            collect(iceberg.asMapType().valueType(), map.getValueType(), fields);
        } else if (paimon instanceof org.apache.paimon.types.RowType row) {
            for (DataField field : row.getFields()) {
                Types.NestedField column = field(iceberg.asStructType(), field.name());
                fields.put(column.fieldId(), field);
                collect(column.type(), field.type(), fields);
            }
        }
    }

    /** The columns as the target stores them. */
    Schema stored() {
        Map<Integer, Type> replaced = new HashMap<>();
        TypeUtil.indexById(schema.asStruct()).forEach((id, field) -> {
            if (variantAsBytes && field.type().isVariantType()) {
                replaced.put(id, Types.BinaryType.get());
            }
        });
        return replaced.isEmpty() ? schema : TypeUtil.replaceFieldTypes(schema, replaced);
    }

    DataType paimonType(String column, Type type) {
        return PaimonColumns.dataType(column, FlinkTypes.type(type, time));
    }

    /** The field ids of the top-level columns with these names. */
    public List<Integer> idsOf(List<String> names) {
        return names.stream()
                .map(name -> field(schema.asStruct(), name).fieldId())
                .toList();
    }

    /** As {@link #idsOf}, where a derived column stands for the one that it is derived from. */
    public List<Integer> sourceIdsOf(List<String> names) {
        Map<String, Integer> sources =
                derived.stream().collect(Collectors.toMap(DerivedColumn::name, DerivedColumn::sourceId));
        return idsOf(names).stream()
                .map(id -> sources.getOrDefault(schema.findColumnName(id), id))
                .distinct()
                .toList();
    }

    /** A table that the user made may spell a name in another case. */
    static Types.NestedField field(Types.StructType struct, String name) {
        return Objects.requireNonNullElseGet(struct.field(name), () -> struct.caseInsensitiveField(name));
    }
}
