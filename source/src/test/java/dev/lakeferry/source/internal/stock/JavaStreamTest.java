package dev.lakeferry.source.internal.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.JavaObject;
import dev.lakeferry.common.JavaStream;
import dev.lakeferry.common.StateReader;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;

class JavaStreamTest {
    private static final AtomicBoolean RAN = new AtomicBoolean();

    private record Pair(Object first, Object second) implements Serializable {}

    private static final class Tripwire implements Serializable {
        @SuppressWarnings("UnusedVariable") // Read through the stream.
        private final long number = 7;

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            RAN.set(true);
        }
    }

    @Test
    void runsNoCodeOfTheClassesThatItNames() throws Exception {
        assertThat(parse(new Tripwire()).get("number", Long.class)).isEqualTo(7);
        assertThat(RAN).isFalse();

        InstantiationUtil.clone(new Tripwire());
        assertThat(RAN).isTrue();
    }

    @Test
    void readsLongAndUnusualStrings() throws IOException {
        String text = "a\0é€\uD83D\uDE00".repeat(10_000);

        assertThat(parse(new Pair(text, text)).get("second", String.class)).isEqualTo(text);
    }

    @Test
    void keepsItsPlaceAcrossCustomDataAndSharedValues() throws IOException {
        Long shared = 1L << 40;
        Object custom = new HashMap<>(Map.of(LocalDate.EPOCH, List.of(shared, DayOfWeek.MONDAY, String.class)));

        JavaObject pair = parse(new Pair(custom, new Object[] {shared, DayOfWeek.MONDAY, new int[] {1, 2}}));

        assertThat(pair.elements("second", Object.class)).containsExactly(shared, "MONDAY", List.of(1, 2));
    }

    @Test
    void refusesDeepNesting() {
        Object nested = null;
        for (int i = 0; i < 250; i++) {
            nested = new Pair(nested, null);
        }
        Object deep = nested;

        assertThatThrownBy(() -> parse(deep)).hasMessageContaining("nested more than 200 deep");
    }

    @Test
    void refusesTooManyValues() {
        assertThatThrownBy(() -> parse(new Pair(new boolean[4_000_001], null)))
                .hasMessageContaining("more than 4000000 values");
    }

    private static JavaObject parse(Object value) throws IOException {
        return JavaStream.parse(new StateReader(InstantiationUtil.serializeObject(value)));
    }
}
