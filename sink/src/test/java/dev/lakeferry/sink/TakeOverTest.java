package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.commit.RestoreGate;
import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.state.PreCommitState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TakeOverTest {
    private static final String THEIRS = "their-user";

    private PaimonTable target;
    private FileStoreTable table;

    @BeforeEach
    void create(@TempDir Path folder) {
        target = Rows.create(folder, "");
        table = PaimonTables.load(target);
    }

    @Test
    void onlyWhatTheTableLacksIsCommittedHoweverOftenItIsRestored() throws Exception {
        var handover = new StockSinkHandover(THEIRS, 3, List.of(written(2, "a,2"), written(3, "a,3")));
        commit(handover.pending().get(0));

        takeOver(handover, "first");
        takeOver(handover, "second");

        assertThat(Rows.read(target)).containsExactlyInAnyOrder("a,2", "a,3");
        assertThat(new RestoreGate(table, "second", 0).wasRestored()).isTrue();
    }

    @Test
    void aDrainedSinksLastCommitIsRecognised() throws Exception {
        var handover = new StockSinkHandover(THEIRS, 3, List.of(written(Long.MAX_VALUE, "a,1")));
        commit(handover.pending().get(0));

        takeOver(handover, "ours");

        assertThat(Rows.read(target)).containsExactly("a,1");
    }

    @Test
    void aSavepointThatTheOtherSinkWentOnFromIsRefusedAndTheGateStaysShut() throws Exception {
        var handover = new StockSinkHandover(THEIRS, 3, List.of(written(3, "a,3")));
        commit(written(4, "a,4"));

        assertThatThrownBy(() -> takeOver(handover, "ours")).hasMessageContaining("older than the table");

        assertThat(Rows.read(target)).containsExactly("a,4");
        assertThatThrownBy(() -> new RestoreGate(table, "ours", 0).await(3, Duration.ZERO))
                .hasMessageContaining("has not restored checkpoint 3");
    }

    private void takeOver(StockSinkHandover handover, String user) throws Exception {
        new CommitRecovery(table, "any", user, 3)
                .takeOver(handover, PreCommitState.takingOver(handover).closing());
    }

    private ManifestCommittable written(long id, String row) throws Exception {
        try (var write = table.newWrite(THEIRS)) {
            write.write(new RowEncoder(Rows.TYPE, table.schema()).encode(Rows.row(row)));
            return new ManifestCommittable(id, null, write.prepareCommit(true, id));
        }
    }

    private void commit(ManifestCommittable files) throws Exception {
        try (var commit = table.newCommit(THEIRS)) {
            commit.commit(files);
        }
    }
}
