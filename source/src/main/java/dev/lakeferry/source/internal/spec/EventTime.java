package dev.lakeferry.source.internal.spec;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.IcebergSplit;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/** The column that gives rows their event time, and the unit of its values as Iceberg stores them. */
@Internal
public record EventTime(String column, int fieldId, TimeUnit unit) implements Serializable {

    /** Takes a timestamp column, or a long whose values are in {@code longUnit}. */
    public static EventTime of(Types.NestedField field, TimeUnit longUnit) {
        TimeUnit unit =
                switch (field.type().typeId()) {
                    case LONG -> longUnit;
                    case TIMESTAMP -> TimeUnit.MICROSECONDS;
                    case TIMESTAMP_NANO -> TimeUnit.NANOSECONDS;
                    default ->
                        throw new IllegalArgumentException(
                                "Cannot take event time from column '%s' of type %s. Name a timestamp or long column."
                                        .formatted(field.name(), field.type()));
                };
        return new EventTime(field.name(), field.fieldId(), unit);
    }

    /** The earliest time in the file, by its statistics; {@link IcebergSplit#NO_TIME} if it holds only nulls there. */
    public long earliest(DataFile file) {
        ByteBuffer bound =
                file.lowerBounds() == null ? null : file.lowerBounds().get(fieldId);
        if (bound != null) {
            return toMillis(Conversions.<Long>fromByteBuffer(Types.LongType.get(), bound));
        }
        Long nulls =
                file.nullValueCounts() == null ? null : file.nullValueCounts().get(fieldId);
        if (file.recordCount() == 0 || (nulls != null && nulls == file.recordCount())) {
            return IcebergSplit.NO_TIME;
        }
        throw new Refusal(
                "Cannot take event time from column '%s': %s has no statistics for it. Rewrite the file as Parquet or ORC with column metrics on, or use a WatermarkStrategy instead."
                        .formatted(column, file.location()));
    }

    /** Rounds down, as a timestamp's own milliseconds do. */
    public long toMillis(long value) {
        long perMilli = unit.convert(1, TimeUnit.MILLISECONDS);
        return perMilli > 1 ? Math.floorDiv(value, perMilli) : unit.toMillis(value);
    }
}
