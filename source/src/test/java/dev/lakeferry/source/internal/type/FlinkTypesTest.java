package dev.lakeferry.source.internal.type;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.format.FlinkValues;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TimeMapping;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlinkTypesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            boolean        | BOOLEAN
            int            | INT
            long           | BIGINT
            float          | FLOAT
            double         | DOUBLE
            decimal(38,10) | DECIMAL(38, 10)
            date           | DATE
            time           | TIME(3)
            timestamp      | TIMESTAMP(6)
            timestamptz    | TIMESTAMP_LTZ(6)
            timestamp_ns   | TIMESTAMP(9)
            timestamptz_ns | TIMESTAMP_LTZ(9)
            string         | STRING
            uuid           | BINARY(16)
            fixed[3]       | BINARY(3)
            binary         | BYTES
            geometry       | BYTES
            geography      | BYTES
            variant        | VARIANT
            unknown        | STRING
            """)
    void eachTypeHasItsFlinkType(String iceberg, String flink) {
        assertThat(FlinkTypes.type(Types.fromTypeName(iceberg), TimeMapping.MILLIS)
                        .asSummaryString())
                .isEqualTo(flink);
    }

    @Test
    void rowsKeepNullabilityAndComments() {
        Schema schema = new Schema(
                required(1, "at", Types.TimeType.get(), "when"),
                optional(
                        2,
                        "m",
                        Types.MapType.ofOptional(
                                3, 4, Types.IntegerType.get(), Types.ListType.ofRequired(5, Types.DateType.get()))));
        assertThat(FlinkTypes.rowType(schema, TimeMapping.MICROS).asSerializableString())
                .isEqualTo("ROW<`at` BIGINT NOT NULL 'when', `m` MAP<INT NOT NULL, ARRAY<DATE NOT NULL>>>");
    }

    @Test
    void aTypeThatFlinkCannotHoldNamesItsColumnAndAWayOn() {
        Schema schema = new Schema(optional(1, "s", StructType.of(optional(2, "tiny", Types.DecimalType.of(3, 5)))));
        assertThatThrownBy(() -> FlinkTypes.rowType(schema, TimeMapping.MILLIS))
                .isInstanceOf(ColumnException.class)
                .hasMessageContainingAll("'s.tiny'", "decimal(3, 5)", "select(...)", "--columns");
    }

    @Test
    void aDecimalIsNeverRounded() {
        UnaryOperator<Object> convert = FlinkValues.of(Types.DecimalType.of(4, 2), TimeMapping.MILLIS, "price");
        assertThat(convert.apply(new BigDecimal("1.500"))).hasToString("1.50");
        for (String value : List.of("1.505", "100.00")) {
            assertThatThrownBy(() -> convert.apply(new BigDecimal(value))).hasMessageContainingAll("'price'", value);
        }
    }
}
