package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.EnumeratorStateSerializer;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.ScanCursorSerializer;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitSerializer;
import dev.lakeferry.source.model.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.Test;

/** The bytes under {@code frozen} are what a release wrote. They never change: a new layout gets a new file. */
class StoredStateTest {
    private static final ScanCursor CURSOR = new ScanCursor(
            "uuid",
            ScanCursor.Stage.ENDING,
            -1L,
            new Step(Step.Kind.DIFF, -1L, 2L, Step.Wave.ADDITIONS, new ManifestPosition(3, 4, 5)),
            6L,
            7);

    private final EnumeratorStateSerializer<IcebergSplit, ScanCursor> states =
            new EnumeratorStateSerializer<>(new SplitSerializer(), new ScanCursorSerializer());

    @Test
    void splitRestores() throws IOException {
        check(new SplitSerializer(), split(), "split-v1.bin", "Iceberg split");
    }

    @Test
    void cursorRestores() throws IOException {
        check(new ScanCursorSerializer(), CURSOR, "cursor-v1.bin", "Iceberg scan cursor");
    }

    @Test
    void enumeratorStateRestores() throws IOException {
        var state = new EnumeratorState<>(
                CURSOR, List.of(split()), List.of(split(), split()), SplitPage.Gate.CHECKPOINT, true);
        check(states, state, "enumerator-v1.bin", "Iceberg enumerator state");
    }

    @Test
    void newerCursorInsideKnownStateAndStateOfAnotherConnectorAreRefused() throws IOException {
        byte[] bytes = frozen("enumerator-v1.bin");
        ByteBuffer.wrap(bytes).putInt(Integer.BYTES, 9);
        assertThatThrownBy(() -> states.deserialize(1, bytes)).hasMessageContaining("scan cursor version 9");
        assertThatThrownBy(() -> states.deserialize(2, new byte[20])).hasMessageContaining("savepoint convert");
    }

    private static <T> void check(SimpleVersionedSerializer<T> serializer, T value, String file, String name)
            throws IOException {
        int version = serializer.getVersion();
        assertThat(serializer.deserialize(1, frozen(file))).isEqualTo(value);
        assertThat(serializer.deserialize(version, serializer.serialize(value))).isEqualTo(value);
        assertThatThrownBy(() -> serializer.deserialize(version + 1, frozen(file)))
                .hasMessageContaining("Cannot restore %s version %s".formatted(name, version + 1));
    }

    private static byte[] frozen(String file) throws IOException {
        try (InputStream in = StoredStateTest.class.getResourceAsStream("/frozen/" + file)) {
            return in.readAllBytes();
        }
    }

    private static IcebergSplit split() {
        var data = new StoredFile("/lake/größe.parquet", FileFormat.PARQUET, 1_000, 50, 3);
        var vector = new DeleteRef(
                DeleteRef.Kind.VECTOR, new StoredFile("v", FileFormat.PUFFIN, 90, 2, 4), 4, 40, List.of(), "");
        var equality = new DeleteRef(
                DeleteRef.Kind.EQUALITY, new StoredFile("e", FileFormat.ORC, 80, 1, 5), 0, 0, List.of(1, 2), "1/1:a");
        Map<Integer, ByteBuffer> constants = new TreeMap<>(Map.of(2, ByteBuffer.wrap(new byte[] {1, 2})));
        constants.put(3, null);
        return new IcebergSplit(
                "id",
                List.of(
                        new FileTask(
                                FileTask.Side.REMOVED,
                                data,
                                4,
                                500,
                                49,
                                constants,
                                List.of(vector),
                                List.of(vector, equality)),
                        FileTask.whole(FileTask.Side.ADDED, data, Map.of(), List.of(), null)),
                true,
                11,
                12,
                new IcebergSplit.Resume(1, 13, 14));
    }
}
