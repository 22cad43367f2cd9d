package dev.lakeferry.source.internal.record;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.model.TimeMapping;
import java.util.List;
import java.util.UUID;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.UUIDUtil;
import org.junit.jupiter.api.Test;

class RowStructTest {
    private static final StructType STRUCT = StructType.of(
            optional(1, "at", Types.TimeType.get()),
            optional(2, "ns", Types.TimestampNanoType.withZone()),
            optional(3, "uuid", Types.UUIDType.get()),
            optional(4, "fixed", Types.FixedType.ofLength(1)),
            optional(
                    5,
                    "s",
                    StructType.of(
                            optional(6, "name", Types.StringType.get()),
                            optional(7, "ts", Types.TimestampType.withoutZone()))));

    @Test
    void icebergsEvaluatorWorksOnFlinkRows() {
        var uuid = new UUID(-1, 2);
        RowData row = GenericRowData.of(
                1001,
                TimestampData.fromEpochMillis(-1, 999_999),
                UUIDUtil.convert(uuid),
                new byte[] {7},
                GenericRowData.of(StringData.fromString("größe"), TimestampData.fromEpochMillis(-1, 1000)));
        var struct = new RowStruct(STRUCT, TimeMapping.MILLIS);
        for (Expression filter : List.of(
                Expressions.equal("at", "00:00:01.001"),
                Expressions.equal("ns", "1969-12-31T23:59:59.999999999Z"),
                Expressions.equal("uuid", uuid),
                Expressions.equal("fixed", new byte[] {7}),
                Expressions.equal("s.name", "größe"),
                Expressions.equal("s.ts", "1969-12-31T23:59:59.999001"))) {
            var evaluator = new Evaluator(STRUCT, filter);
            assertThat(evaluator.eval(struct.wrap(row))).as("%s", filter).isTrue();
            assertThat(evaluator.eval(struct.wrap(new GenericRowData(5))))
                    .as("%s", filter)
                    .isFalse();
        }
    }
}
