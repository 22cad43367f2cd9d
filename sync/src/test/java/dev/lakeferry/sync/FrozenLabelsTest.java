package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.FrozenTables;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Goes on from version 1 of the files' labels and of a saved load. The archive is never made again.
 *
 * <p>Each source has three partitions of ten rows, and the first is two files with one row deleted. The target {@code synced}
 * equals its source. The loads of {@code keyless} and {@code keyed} were cut off at the partition of the ids from 20.
 */
@Tag("slow")
class FrozenLabelsTest extends SyncTestBase {
    private FrozenTables frozen;
    private String name;

    @Override
    protected Path to() {
        return frozen.target(name);
    }

    @Override
    protected TableSync.Builder tables() {
        return between(FrozenTables.LAKE + name, to()).sourceSettings(frozen.sourceSettings());
    }

    @ParameterizedTest
    @CsvSource({"synced, 0", "keyless, 10", "keyed, 10"})
    void whatWasWrittenIsNotWrittenAgain(String table, long rows) throws IOException {
        frozen = FrozenTables.unpack("labels-1.zip", folder);
        name = table;
        TestTable source = frozen.source(table);
        if (table.equals("synced")) {
            // Every label is then held against the source.
            source.table().newAppend().commit();
            source.expireAllButHead();
        }

        assertThat(sync().rows()).isEqualTo(rows);

        assertThat(TargetRows.rows(target())).hasSize(29).isEqualTo(TargetRows.plain(source.rows()));
    }
}
