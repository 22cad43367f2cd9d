package dev.lakeferry.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HiveUrisTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "thrift://hms:1|thrift://hms:1",
                "THRIFT://hms:1/|thrift://hms:1",
                "hms.example|thrift://hms.example:9083",
                "a:1, [::1]:2,|thrift://a:1,thrift://[::1]:2"
            })
    void untidyFormsWorkLikeTheCleanOne(String typed, String clean) {
        assertThat(HiveUris.normalize(typed)).isEqualTo(clean);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "jdbc:hive2://hms:10000", "http://hms:9083", "thrift://hms:port", "thrift://me:planted@hms:1"
            })
    void anythingElseIsRefusedWithTheRightForm(String typed) {
        assertThatThrownBy(() -> HiveUris.normalize(typed))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("thrift://host:9083")
                .hasMessageNotContaining("planted");
    }
}
