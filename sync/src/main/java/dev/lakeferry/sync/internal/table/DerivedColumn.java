package dev.lakeferry.sync.internal.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.lakeferry.common.Refusal;
import java.io.Serializable;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * A partition column that only the target has, such as {@code dt=day(ts)}. It holds text, in UTC.
 *
 * @param sourceId the Iceberg field id of the date or timestamp that it is derived from
 */
@Internal
public record DerivedColumn(String name, Unit unit, int sourceId) implements Serializable {
    /** Derived columns stand among the mirrored ones under ids that no Iceberg table reaches. */
    private static final int FIRST_FIELD_ID = 1_000_000_000;

    /** From the finest to the coarsest. The names are stored. */
    @SuppressWarnings("ImmutableEnumChecker") // A DateTimeFormatter is immutable.
    public enum Unit {
        HOUR("uuuu-MM-dd-HH", ChronoUnit.HOURS),
        DAY("uuuu-MM-dd", ChronoUnit.DAYS),
        MONTH("uuuu-MM", ChronoUnit.MONTHS),
        YEAR("uuuu", ChronoUnit.YEARS);

        private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0);

        private final DateTimeFormatter format;
        private final ChronoUnit length;

        Unit(String pattern, ChronoUnit length) {
            this.format = DateTimeFormatter.ofPattern(pattern, Locale.ROOT);
            this.length = length;
        }

        /** The unit of the Iceberg transform of this name, or null. */
        public static @Nullable Unit of(String transform) {
            return Arrays.stream(values())
                    .filter(unit -> unit.name().equalsIgnoreCase(transform))
                    .findAny()
                    .orElse(null);
        }

        public String text(long epochHour) {
            return format.format(EPOCH.plusHours(epochHour));
        }

        /** When the partition with this number begins. Iceberg counts them from 1970. */
        public LocalDateTime start(int ordinal) {
            return EPOCH.plus(ordinal, length);
        }
    }

    public static boolean isDerived(int fieldId) {
        return fieldId >= FIRST_FIELD_ID;
    }

    /** The source's mirrored columns, followed by the derived ones. */
    static Schema append(List<DerivedColumn> derived, Schema output) {
        List<NestedField> columns = new ArrayList<>(output.columns());
        for (DerivedColumn column : derived) {
            if (output.asStruct().field(column.sourceId) == null) {
                throw new Refusal(
                        "Cannot fill the partition column '%s': the column that it is derived from was dropped or left out. Nothing was written. Undo that, or run sync with --recreate and another --partition-by."
                                .formatted(column.name));
            }
            if (output.asStruct().caseInsensitiveField(column.name) != null) {
                throw new Refusal(
                        "Cannot fill the partition column '%s': the source has a column of that name. Give one of them another name, with --rename or --partition-by."
                                .formatted(column.name));
            }
            columns.add(NestedField.optional(
                    FIRST_FIELD_ID + derived.indexOf(column), column.name, Types.StringType.get()));
        }
        return derived.isEmpty() ? output : new Schema(columns);
    }

    /** As {@code --partition-by} takes it. */
    String describe(Schema columns) {
        return "%s=%s(%s)".formatted(name, unit.name().toLowerCase(Locale.ROOT), columns.findColumnName(sourceId));
    }

    static ArrayNode toJson(List<DerivedColumn> derived) {
        ArrayNode json = JsonUtil.mapper().createArrayNode();
        derived.forEach(column -> json.addObject()
                .put("name", column.name)
                .put("unit", column.unit.name())
                .put("source-id", column.sourceId));
        return json;
    }

    static List<DerivedColumn> fromJson(JsonNode json) {
        return json.valueStream()
                .map(column -> new DerivedColumn(
                        JsonUtil.getString("name", column),
                        Unit.valueOf(JsonUtil.getString("unit", column)),
                        JsonUtil.getInt("source-id", column)))
                .toList();
    }
}
