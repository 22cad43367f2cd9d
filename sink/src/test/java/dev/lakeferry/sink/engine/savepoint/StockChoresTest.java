package dev.lakeferry.sink.engine.savepoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.internal.state.Chore;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

/** The elements are made with the serializers of Flink that the stock committer uses. */
class StockChoresTest {
    private static final String PATH = "city=" + "Zürich 東京".repeat(20) + "/";

    @Test
    void eachStateGivesItsChores() throws IOException {
        byte[] done = bytes(new ListSerializer<>(StringSerializer.INSTANCE), List.of(PATH, "p=b/"));
        byte[] statistics =
                bytes(new MapSerializer<>(StringSerializer.INSTANCE, LongSerializer.INSTANCE), Map.of(PATH, 5L));

        assertThat(StockChores.read(StockChores.MARK_DONE, done))
                .extracting(Chore::subject)
                .containsExactly(PATH, "p=b/");
        assertThat(StockChores.read(StockChores.STATISTICS, statistics))
                .containsExactly(new Chore(Chore.Kind.REPORT_STATISTICS, PATH, 5));
        assertThat(StockChores.read(StockChores.TAGS, bytes(LongSerializer.INSTANCE, 12L)))
                .containsExactly(new Chore(Chore.Kind.TAG_SAVEPOINT, "12", 0));
        assertThatThrownBy(() -> StockChores.read(StockChores.MARK_DONE, Arrays.copyOf(done, 20)))
                .isInstanceOf(IOException.class);
    }

    private static <T> byte[] bytes(TypeSerializer<T> serializer, T value) throws IOException {
        var out = new DataOutputSerializer(16);
        serializer.serialize(value, out);
        return out.getCopyOfBuffer();
    }
}
