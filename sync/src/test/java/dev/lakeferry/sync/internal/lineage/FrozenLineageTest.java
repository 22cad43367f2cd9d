package dev.lakeferry.sync.internal.lineage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.apache.paimon.data.BinaryRow;
import org.junit.jupiter.api.Test;

/** Users' tables hold these names and lists. They are never to be changed here: a new layout gets a new version. */
class FrozenLineageTest {
    private static final String NAME =
            "data-lf1-0123456789ab-ba9876543210-p8000000000000001-s2-00112233445566778899aabbccddeeff-l42-f00d-fffffffe-"
                    + "5e1f3c52-5f0e-4a53-9d0b-6f7e0c1d2e3f-7.parquet";

    @Test
    void aNameOfVersionOneOpensWholeAndIsWhatIsWritten() {
        var label = new Label(
                Long.MIN_VALUE + 1, 2, UUID.fromString("00112233-4455-6677-8899-aabbccddeeff"), false, 42, 0xf00d, -2);

        assertThat(Label.of(NAME)).isEqualTo(label);
        assertThat(NAME).startsWith("data-" + new Attempt("0123456789ab", "ba9876543210").ownMark() + label.text());
        assertThat(new TargetFile(BinaryRow.EMPTY_ROW, NAME, 0, 0, null).number())
                .isEqualTo(7);
    }

    @Test
    void aNameOfAnotherVersionIsUnlabelled() {
        assertThat(Label.of(NAME.replace("lf1", "lf2"))).isNull();
    }
}
