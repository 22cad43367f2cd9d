package dev.lakeferry.sink.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.StockSinkHandover;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.junit.jupiter.api.Test;

/** The files hold bytes that a release wrote. They are never made again. */
class FrozenStateTest {
    private static final Committable.Origin ORIGIN = new Committable.Origin("created-1", "job", "user");

    @Test
    void aCommittableIsRestored() throws IOException {
        Committable restored = roundTrip(new CommittableSerializer(), "committable-v1.bin");

        assertThat(restored).isEqualTo(new Committable(ORIGIN, 7, true, 5, 11, 1234L, restored.results()));
        assertFiles(restored.messages());
    }

    @Test
    void choresAreRestored() throws IOException {
        var done = new Chore(Chore.Kind.MARK_DONE, "p=a/", 5);
        Committable restored = roundTrip(new CommittableSerializer(), "committable-v2.bin");

        assertThat(restored.chores())
                .containsExactly(
                        done,
                        new Chore(Chore.Kind.REPORT_STATISTICS, "p=b/", 6),
                        new Chore(Chore.Kind.TAG_SAVEPOINT, "7", 0));
        assertFiles(restored.messages());
        assertThat(roundTrip(new Chore.Serializer(), "chore-v1.bin")).isEqualTo(done);
    }

    @Test
    void aHandoverIsRestored() throws IOException {
        PreCommitState restored = roundTrip(new PreCommitStateSerializer(), "pre-commit-v1.bin");

        ManifestCommittable pending = restored.handover().pending().get(0);
        var files = new ManifestCommittable(8, 99L, pending.fileCommittables());
        assertThat(restored).isEqualTo(PreCommitState.takingOver(new StockSinkHandover("stock", 9, List.of(files))));
        assertFiles(pending.fileCommittables());
    }

    @Test
    void writtenPartitionsAreRestored() throws IOException {
        assertThat(roundTrip(new WrittenPartitions.Serializer(), "partitions-v1.bin"))
                .isEqualTo(new WrittenPartitions(true, Set.of(-3, 4)));
    }

    @Test
    void aNewerVersionIsRefusedByName() {
        assertRefusesNext(new CommittableSerializer(), "Paimon sink committable");
        assertRefusesNext(new PreCommitStateSerializer(), "Paimon sink pre-commit state");
        assertRefusesNext(new WrittenPartitions.Serializer(), "Paimon sink partition list");
        assertRefusesNext(new Chore.Serializer(), "Paimon sink chore");
        assertRefusesNext(new CommitMessages(), "Paimon commit message");
    }

    private static void assertRefusesNext(SimpleVersionedSerializer<?> serializer, String name) {
        int next = serializer.getVersion() + 1;
        assertThatThrownBy(() -> serializer.deserialize(next, new byte[0]))
                .hasMessageContaining(name + " version " + next);
    }

    private static void assertFiles(List<CommitMessage> messages) {
        var message = (CommitMessageImpl) messages.get(0);
        assertThat(messages).hasSize(1);
        assertThat(message.partition().getString(0)).hasToString("a");
        assertThat(message.bucket()).isEqualTo(1);
        assertThat(message.newFilesIncrement().newFiles())
                .singleElement()
                .satisfies(file -> assertThat(file.rowCount()).isEqualTo(2));
    }

    private static <T> T roundTrip(SimpleVersionedSerializer<T> serializer, String file) throws IOException {
        try (var in = FrozenStateTest.class.getResourceAsStream("/sink-state/" + file)) {
            T frozen = serializer.deserialize(Integer.parseInt(file.replaceAll("\\D", "")), in.readAllBytes());
            return serializer.deserialize(serializer.getVersion(), serializer.serialize(frozen));
        }
    }
}
