package dev.lakeferry.sync.internal.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.TableAccess;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExactCommitTest {

    @Test
    void ofTwoCommitsPlannedOnOneSnapshotOnlyTheFirstLands(@TempDir Path folder) throws Exception {
        var access = TableAccess.folder(folder.toString(), Map.of());
        access.create(org.apache.paimon.schema.Schema.newBuilder()
                .column("id", DataTypes.BIGINT())
                .build());
        try (OpenTable open = access.load();
                var first =
                        ExactCommit.after(0, open.table()).newCommit("first").ignoreEmptyCommit(false);
                var second =
                        ExactCommit.after(0, open.table()).newCommit("second").ignoreEmptyCommit(false)) {
            first.commit(1, List.of());

            assertThatThrownBy(() -> second.commit(1, List.of())).hasMessageContaining("Commit failed");
            assertThat(open.table().latestSnapshot().orElseThrow().commitUser()).isEqualTo("first");
        }
    }
}
