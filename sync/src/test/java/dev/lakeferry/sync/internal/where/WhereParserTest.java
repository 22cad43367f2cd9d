package dev.lakeferry.sync.internal.where;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SerializationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhereParserTest {
    private static final Schema SCHEMA = new Schema(
            optional(1, "n", Types.IntegerType.get()),
            optional(2, "the name", Types.StringType.get()),
            optional(3, "day", Types.DateType.get()),
            optional(4, "at", Types.TimestampType.withZone()),
            optional(5, "price", Types.DecimalType.of(5, 2)),
            optional(6, "ok", Types.BooleanType.get()));
    private static final List<Record> ROWS = List.of(
            row(
                    1,
                    "it's",
                    LocalDate.of(2026, 1, 5),
                    OffsetDateTime.parse("2026-01-05T08:00Z"),
                    new BigDecimal("1.50"),
                    true),
            row(
                    2,
                    "abc",
                    LocalDate.of(2026, 2, 1),
                    OffsetDateTime.parse("2026-01-05T10:00:00.5Z"),
                    new BigDecimal("2.00"),
                    false),
            row());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            N < 2                                   | 0
            n <> 1                                  | 1
            not n = 1                               | 1
            not (n = 1 or n is null)                | 1
            n not in (2, 3)                         | 0
            n not between 2 and 5                   | 0
            n = 2 or n = 1 and ok                   | 01
            not ok                                  | 1
            n is null                               | 2
            "the name" = 'it''s'                    | 0
            `the name` not like 'a%'                | 0
            day = '2026/1/5'                        | 0
            day > DATE '2026-01-31'                 | 1
            at = '2026-01-05 10:00 +02:00'          | 0
            at >= '2026-01-05T10:00:00.5z'          | 1
            price = 1.5                             | 0
            """)
    void picksTheRowsThatSqlWould(String where, String expected) {
        var evaluator = new Evaluator(SCHEMA.asStruct(), filter(where));
        var wrapper = new InternalRecordWrapper(SCHEMA.asStruct());
        assertThat(IntStream.range(0, ROWS.size())
                        .filter(i -> evaluator.eval(wrapper.wrap(ROWS.get(i))))
                        .mapToObj(Integer::toString)
                        .collect(Collectors.joining()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            m = 1                      | The nearest is 'n'
            n = null                   | IS NULL
            n = 1.5                    | holds exactly
            price = 1.505              | holds exactly
            day = '05/01/2026'         | year first
            day = 2026-01-05           | use quotes
            day = '2026-02-30'         | 2026-02-30
            at > '2026-01-05 08:00'    | time zone is unclear
            n = 1; drop table t        | expected AND, OR or the end at ;
            (n = 1                     | expected ) at the end
            "the name" like '%a'       | prefix
            """)
    void namesWhatIsWrong(String where, String words) {
        assertThatThrownBy(() -> filter(where)).hasMessageStartingWith("Cannot").hasMessageContaining(words);
    }

    @Test
    void refusesAConditionPastItsLimits() {
        assertThatThrownBy(() -> filter("(".repeat(100_000))).hasMessageContaining("deeper than 100");
        assertThatThrownBy(() -> filter("n = 1 or ".repeat(100_000))).hasMessageContaining("1000 comparisons");
        Expression longest = filter("n = 1 or ".repeat(999) + "n = 2");
        assertThat(SerializationUtil.<Expression>deserializeFromBytes(SerializationUtil.serializeToBytes(longest)))
                .hasToString(longest.toString());
    }

    private static Expression filter(String where) {
        return SyncDefinition.typed("main", List.of(), where, List.of(), TimeMapping.MILLIS, false)
                .resolve(SCHEMA)
                .filter(SCHEMA);
    }

    private static Record row(Object... values) {
        Record row = GenericRecord.create(SCHEMA);
        IntStream.range(0, values.length).forEach(i -> row.set(i, values[i]));
        return row;
    }
}
