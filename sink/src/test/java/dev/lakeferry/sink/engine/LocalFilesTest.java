package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.internal.paimon.LocalFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalFilesTest {
    @TempDir
    Path folder;

    @Test
    void aFullDiskLeavesTheOldFileWholeAndNoNewOne() throws IOException {
        var old = new org.apache.paimon.fs.Path(folder.resolve("old").toString());
        new LocalFiles().overwriteFileUtf8(old, "first");
        new LocalFiles().overwriteFileUtf8(old, "second");
        var full = new LocalFiles() {
            @Override
            public PositionOutputStream newOutputStream(org.apache.paimon.fs.Path path, boolean overwrite)
                    throws IOException {
                super.newOutputStream(path, overwrite).close();
                throw new IOException("No space left on device");
            }
        };

        for (var file : List.of(old, new org.apache.paimon.fs.Path(old.getParent(), "new"))) {
            assertThatThrownBy(() -> full.overwriteFileUtf8(file, "third")).hasMessage("No space left on device");
        }

        assertThat(folder.toFile().list()).containsExactly("old");
        assertThat(folder.resolve("old")).hasContent("second");
    }

    @Test
    void aLocalTableHasThemHoweverItIsNamed() throws IOException {
        TableAccess inCatalog = TableAccess.catalog(Map.of("warehouse", folder.toString()), "shop.orders");
        inCatalog.create(Schema.newBuilder().column("id", DataTypes.INT()).build());
        Path table = folder.resolve("shop.db/orders");

        for (TableAccess access : List.of(
                inCatalog,
                TableAccess.catalog(Map.of("warehouse", "file://" + folder), "shop.orders"),
                TableAccess.folder(table.toString(), Map.of()),
                TableAccess.folder("file://" + table, Map.of()))) {
            try (OpenTable open = access.load()) {
                assertThat(open.table().fileIO()).as("%s", access).isInstanceOf(LocalFiles.class);
            }
        }
    }
}
