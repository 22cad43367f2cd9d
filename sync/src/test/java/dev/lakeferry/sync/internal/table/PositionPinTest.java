package dev.lakeferry.sync.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PositionPinTest {
    @Test
    void aFullDiskLeavesTheOldPinWhole(@TempDir java.nio.file.Path folder) {
        PaimonTables.create(
                folder, Schema.newBuilder().column("id", DataTypes.INT()).build());
        FileStoreTable table = PaimonTables.load(folder);
        PositionPin.move(table, 1);
        PositionPin.move(table, 2);
        var full = new LocalFileIO() {
            @Override
            public PositionOutputStream newOutputStream(Path path, boolean overwrite) throws IOException {
                super.newOutputStream(path, overwrite).close();
                throw new IOException("No space left on device");
            }
        };

        assertThatThrownBy(() -> PositionPin.move(FileStoreTableFactory.create(full, table.location()), 3))
                .hasMessageContaining("No space");
        assertThat(table.consumerManager().minNextSnapshot()).hasValue(2);
        assertThat(folder.resolve("consumer").toFile().list()).hasSize(1);
    }
}
