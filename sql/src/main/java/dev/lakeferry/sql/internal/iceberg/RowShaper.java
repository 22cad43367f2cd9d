package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.BinaryVariant;

/**
 * Gives the source's rows the shape that Flink planned with. Nested fields that were projected come to the top, and a
 * NOT NULL field holds no null, since Flink's code would read one as 0. Most rows pass as they are.
 */
@SuppressWarnings("NullAway.Init") // Set in bind().
final class RowShaper implements MapFunction<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final RowType produced;
    private final transient List<List<String>> paths;
    private final boolean keyOnlyDeletes;
    private final String table;

    /** For each produced field, a getter for each level of its path. */
    private RowData.FieldGetter[][] getters;

    private boolean sameShape;
    /** The fields that are declared NOT NULL, and that the source may leave null. */
    private int[] guarded;

    RowShaper(RowType produced, List<List<String>> paths, boolean keyOnlyDeletes, String table) {
        this.produced = produced;
        this.paths = paths;
        this.keyOnlyDeletes = keyOnlyDeletes;
        this.table = table;
    }

    /** Takes the type of the built source's rows. That was read from the table anew, so it is checked again. */
    void bind(RowType read) {
        getters = new RowData.FieldGetter[paths.size()][];
        sameShape = read.getFieldCount() == paths.size();
        IntStream.Builder nullable = IntStream.builder();
        for (int i = 0; i < getters.length; i++) {
            List<String> path = paths.get(i);
            getters[i] = new RowData.FieldGetter[path.size()];
            LogicalType type = read;
            boolean mayBeNull = false;
            for (int level = 0; level < path.size(); level++) {
                int position = ((RowType) type).getFieldIndex(path.get(level));
                type = type.getChildren().get(position);
                getters[i][level] = RowData.createFieldGetter(type.copy(true), position);
                mayBeNull |= type.isNullable();
                sameShape &= level == 0 && position == i;
            }
            DeclaredColumns.requireType(produced.getFields().get(i), type, table);
            if (mayBeNull && !produced.getTypeAt(i).isNullable()) {
                nullable.add(i);
            }
        }
        guarded = nullable.build().toArray();
    }

    @Override
    public RowData map(RowData row) {
        RowData shaped = sameShape ? row : copy(row);
        for (int field : guarded) {
            if (shaped.isNullAt(field)) {
                if (!keyOnlyDeletes || row.getRowKind() != RowKind.DELETE) {
                    throw new Refusal(
                            "Cannot read %s: a row has no value in column '%s', which is declared as a key. Mend or delete that row, or declare no primary key."
                                    .formatted(table, produced.getFieldNames().get(field)));
                }
                return withPlaceholders(row);
            }
        }
        return shaped;
    }

    private GenericRowData copy(RowData row) {
        var copy = new GenericRowData(row.getRowKind(), getters.length);
        for (int i = 0; i < getters.length; i++) {
            Object value = row;
            for (int level = 0; value != null && level < getters[i].length; level++) {
                value = getters[i][level].getFieldOrNull((RowData) value);
            }
            copy.setField(i, value);
        }
        return copy;
    }

    /** Only the key of such a delete counts, but Flink copies all its fields on the way to the operator that knows. */
    private RowData withPlaceholders(RowData delete) {
        GenericRowData filled = copy(delete);
        for (int field : guarded) {
            if (filled.isNullAt(field)) {
                filled.setField(field, placeholder(produced.getTypeAt(field)));
            }
        }
        return filled;
    }

    private static Object placeholder(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> false;
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> (Object) 0;
            case BIGINT -> (Object) 0L;
            case FLOAT -> (Object) 0f;
            case DOUBLE -> (Object) 0d;
            case DECIMAL -> DecimalData.zero(LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type));
            case VARCHAR -> StringData.fromString("");
            case BINARY, VARBINARY -> new byte[0];
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TimestampData.fromEpochMillis(0);
            case ARRAY -> new GenericArrayData(new Object[0]);
            case MAP -> new GenericMapData(Map.of());
            case ROW ->
                GenericRowData.of(
                        type.getChildren().stream().map(RowShaper::placeholder).toArray());
            // A variant that holds null. Flink 1.20 lacks the class, and never gets here to load it.
            default -> (Object) new BinaryVariant(new byte[] {0}, new byte[] {1, 0, 0});
        };
    }
}
