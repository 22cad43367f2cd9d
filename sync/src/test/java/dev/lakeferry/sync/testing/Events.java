package dev.lakeferry.sync.testing;

import dev.lakeferry.source.testing.TestTable;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** A source as Spark users have them: no key, and a timestamp to partition by. */
public final class Events {
    public static final Schema SCHEMA = new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.optional(2, "ts", Types.TimestampType.withZone()),
            Types.NestedField.optional(3, "kind", Types.StringType.get()),
            Types.NestedField.optional(4, "payload", Types.StringType.get()));
    public static final PartitionSpec BY_DAY =
            PartitionSpec.builderFor(SCHEMA).day("ts").build();
    public static final OffsetDateTime START = OffsetDateTime.parse("2026-01-01T00:00Z");

    /** So many rows make a file that is large enough to be copied. */
    public static final int LARGE = 1_200;

    private Events() {}

    /** Rows of about a kilobyte, which does not compress, all on one day. */
    public static List<Record> rows(TestTable table, int day, long firstId, int count) {
        var random = new Random(firstId);
        var payload = new byte[1_000];
        return LongStream.range(firstId, firstId + count)
                .mapToObj(id -> {
                    random.nextBytes(payload);
                    return table.row(
                            id,
                            START.plusDays(day).plusMinutes(id % 1_440),
                            "k" + id % 3,
                            Base64.getEncoder().encodeToString(payload));
                })
                .toList();
    }
}
