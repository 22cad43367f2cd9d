package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.SharedTables;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.variants.Variant;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Tables that other engines wrote, mirrored snapshot by snapshot. */
class SharedTablesSyncTest extends SyncTestBase {

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.lakeferry.source.testing.SharedTables#names")
    void eachSnapshotIsMirroredEqual(String name) throws IOException {
        Table table = SharedTables.load(name);
        TableMetadata newest = ((HasTableOperations) table).operations().current();
        for (Snapshot snapshot : table.snapshots()) {
            TableMetadata then = TableMetadata.buildFrom(newest)
                    .setBranchSnapshot(snapshot.snapshotId(), SnapshotRef.MAIN_BRANCH)
                    .build();
            Path metadata = Files.writeString(folder.resolve("then.metadata.json"), TableMetadataParser.toJson(then));
            sync(name.contains("variant") ? shared(metadata).variantAsBytes() : shared(metadata));
            assertThat(rows(target(), table.schema()))
                    .isEqualTo(TargetRows.plain(Rows.of(table, snapshot.snapshotId())));
        }
        assertThat(TargetRows.rows(target())).isNotEmpty();
    }

    @Test
    void aVariantThatPaimonCannotHoldNamesItsColumnAndTheWayOn() {
        Object metadata = SharedTables.metadataFile("trino_variant");
        assertFails(() -> sync(shared(metadata)), "column 'v'", "--variant-as-bytes");
        assertThat(target().latestSnapshot()).isEmpty();
    }

    private TableSync.Builder shared(Object metadata) {
        return between(metadata, to()).sourceSettings(Map.of("io-impl", SharedTables.MappedFileIO.class.getName()));
    }

    /** Iceberg parses the variants that Paimon gives back as bytes. */
    private static List<String> rows(FileStoreTable table, Schema schema) {
        List<List<Object>> rows = PaimonTables.rows(table);
        for (int i = 0; i < schema.columns().size(); i++) {
            for (List<Object> row : rows) {
                if (schema.columns().get(i).type().isVariantType() && row.get(i) != null) {
                    byte[] bytes = HexFormat.of().parseHex((String) row.get(i));
                    row.set(i, Variant.from(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)));
                }
            }
        }
        return TargetRows.plain(rows.stream().map(Rows::text).toList());
    }
}
