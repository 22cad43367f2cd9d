package dev.lakeferry.source.internal.format;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.function.LongFunction;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;

/**
 * Decodes a file's dates, times and timestamps for {@link FlinkValues}: as a bare number where the file has the
 * column's unit, and else as an object that knows its unit. Nothing here fails, since the row may be a deleted one.
 */
final class StoredTimes {
    private StoredTimes() {}

    static LongFunction<Object> dates(Type column) {
        return column.typeId() == TypeID.DATE ? days -> (int) days : LocalDate::ofEpochDay;
    }

    static LongFunction<Object> times(ChronoUnit unit, Type column) {
        return column.typeId() == TypeID.TIME && unit == ChronoUnit.MICROS
                ? Long::valueOf
                : count -> Duration.of(count, unit);
    }

    static LongFunction<Object> timestamps(ChronoUnit unit, Type column) {
        boolean same = (column.typeId() == TypeID.TIMESTAMP && unit == ChronoUnit.MICROS)
                || (column.typeId() == TypeID.TIMESTAMP_NANO && unit == ChronoUnit.NANOS);
        return same ? Long::valueOf : count -> Instant.EPOCH.plus(count, unit);
    }
}
