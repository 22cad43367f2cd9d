package dev.lakeferry.sink.internal.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.LocalTime;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RowConverterTest {
    private final RowConverter converter = new RowConverter((RowType) LogicalTypeParser.parse(
            "ROW<id BIGINT, prices ARRAY<DECIMAL(4, 2)>, t TIME(3)>", getClass().getClassLoader()));

    @ParameterizedTest
    @EnumSource
    void keepsTheKind(RowKind kind) {
        Row named = Row.withNames(kind);
        named.setField("id", 7L);

        assertThat(List.of(converter.apply(Row.ofKind(kind, 7L, null, null)), converter.apply(named)))
                .allMatch(row -> row.getRowKind() == kind && row.getLong(0) == 7 && row.isNullAt(1));
    }

    @Test
    void refusesWhatFlinkWouldRoundOrDrop() {
        assertThat(converter.apply(price("99.990")).getArray(1).getDecimal(0, 4, 2))
                .hasToString("99.99");
        assertThatThrownBy(() -> converter.apply(price("1.005"))).hasMessageContaining("1.005 to column 'prices'");
        assertThatThrownBy(() -> converter.apply(price("100"))).hasMessageContaining("100 to column 'prices'");
        assertThatThrownBy(() -> converter.apply(Row.of(1L, null, LocalTime.ofNanoOfDay(1_000))))
                .hasMessageContaining("column 't'");
        assertThatThrownBy(() -> converter.apply(Row.of(1L, null, null, "more")))
                .hasMessageContaining("4 fields");
    }

    @Test
    void refusesAStreamWhoseFieldsAreInAnotherOrder() {
        var stream = Types.ROW_NAMED(
                new String[] {"t", "prices", "id"}, Types.LOCAL_TIME, Types.OBJECT_ARRAY(Types.BIG_DEC), Types.LONG);

        assertThatThrownBy(() -> converter.check(stream)).hasMessageContaining("[t, prices, id]");
    }

    private static Row price(String value) {
        return Row.of(1L, new BigDecimal[] {new BigDecimal(value)}, null);
    }
}
