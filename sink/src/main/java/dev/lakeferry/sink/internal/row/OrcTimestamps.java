package dev.lakeferry.sink.internal.row;

import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.utils.DateTimeUtils;

/**
 * Finds the timestamps that Paimon's ORC files give back changed. They pass through the JVM's zone and the Julian
 * calendar, so the hour that daylight saving skips and early dates move; and ORC cannot hold the second before 1970.
 */
record OrcTimestamps(boolean used, boolean instantsAreLocal) {

    static OrcTimestamps of(CoreOptions options) {
        boolean used = "orc".equalsIgnoreCase(options.fileFormatString())
                || "orc".equalsIgnoreCase(options.changelogFileFormat())
                || options.fileFormatPerLevel().values().stream().anyMatch("orc"::equalsIgnoreCase);
        String legacy = options.toMap().getOrDefault("orc.timestamp-ltz.legacy.type", "true");
        return new OrcTimestamps(used, Boolean.parseBoolean(legacy));
    }

    boolean wouldAlter(Timestamp value, DataType type) {
        if (!used) {
            return false;
        }
        boolean local = instantsAreLocal || type.is(DataTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
        long stored = local ? value.toSQLTimestamp().getTime() : value.getMillisecond();
        return (stored < 0 && stored > -1000)
                || (local
                        && !DateTimeUtils.toInternal(stored, value.getNanoOfMillisecond())
                                .equals(value));
    }
}
