package dev.lakeferry.sql.internal.jar;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RelocationTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "org.apache.iceberg.aws.s3.S3FileIO | dev.lakeferry.shaded.org.apache.iceberg.aws.s3.S3FileIO",
                "(ILorg/apache/orc/Reader;)V | (ILdev/lakeferry/shaded/org/apache/orc/Reader;)V",
                "org/apache/paimon/shade/org/apache/avro/Schema | dev/lakeferry/shaded/org/apache/paimon/shade/org/apache/avro/Schema",
                "new org.apache.paimon.data.BinaryRow(2) | new dev.lakeferry.shaded.org.apache.paimon.data.BinaryRow(2)"
            })
    void renamesOnce(String before, String after) {
        assertThat(Relocation.text(before)).isEqualTo(after);
        assertThat(Relocation.text(after)).isEqualTo(after);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "parquet.block.size", "org.apache.paimon.avro.generated.record", "org.apache.paimon.hive.PaimonSerDe",
                "org.apache.hadoop.shaded.org.apache.avro.Schema", "org.apache.iceberg:iceberg-aws-bundle:1.12.0",
                        "with io-impl=org.apache.iceberg.aws.s3.S3FileIO"
            })
    void keepsOptionKeysStoredNamesAndAdvice(String text) {
        assertThat(Relocation.text(text)).isEqualTo(text);
    }
}
