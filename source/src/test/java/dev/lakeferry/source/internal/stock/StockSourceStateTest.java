package dev.lakeferry.source.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.StateWriter;
import dev.lakeferry.source.TestSettings;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.util.InstantiationUtil;
import org.apache.iceberg.BaseCombinedScanTask;
import org.apache.iceberg.CombinedScanTask;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ScanTaskParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kinds of tables beyond the one that the real stock sources read in the {@code it} module. */
class StockSourceStateTest {
    private static final Schema TYPES = new Schema(
            optional(1, "flag", Types.BooleanType.get()),
            optional(2, "day", Types.DateType.get()),
            optional(3, "at", Types.TimestampType.withZone()),
            optional(4, "ratio", Types.DoubleType.get()),
            optional(5, "price", Types.DecimalType.of(30, 2)),
            optional(6, "name", Types.StringType.get()),
            optional(7, "uuid", Types.UUIDType.get()),
            optional(8, "bytes", Types.BinaryType.get()),
            optional(9, "absent", Types.LongType.get()));
    private static final List<Object> VALUES = List.of(
            true,
            -3,
            1L << 50,
            -0.5,
            new BigDecimal("-1234567890123456789012.34"),
            "a b/é",
            new UUID(-1, 2),
            ByteBuffer.wrap(new byte[] {0, -1}));

    private record Queued(CombinedScanTask task) implements Serializable {}

    /** The two stock layouts around Iceberg's own tasks. */
    enum Layout {
        LEGACY,
        FLIP27;

        StockSplit read(FileScanTask task) throws IOException {
            if (this == LEGACY) {
                return LegacySplits.read(InstantiationUtil.serializeObject(new Queued(new BaseCombinedScanTask(task))));
            }
            var out = new StateWriter();
            out.writeInt(0);
            out.writeLong(0);
            out.writeList(
                    List.of(task),
                    each -> out.writeBlob(ScanTaskParser.toJson(each).getBytes(UTF_8)));
            return StockSourceState.split(3, out.getCopyOfBuffer());
        }

        FileTask imported(FileScanTask task) throws IOException {
            var state = StockImport.of(new StockSourceState(true, 1L, List.of(read(task))));
            return state.open().get(0).tasks().get(0);
        }
    }

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void keepsPartitionValuesOfEveryTypeAndTheByteRange(Layout layout) throws IOException {
        PartitionSpec.Builder fields = PartitionSpec.builderFor(TYPES);
        TYPES.columns().forEach(column -> fields.identity(column.name()));
        TestTable table = TestTable.create(folder, TYPES, fields.build(), 2);
        PartitionSpec spec = table.table().spec();
        var partition = new PartitionData(spec.partitionType());
        for (int i = 0; i < VALUES.size(); i++) {
            partition.set(i, VALUES.get(i));
        }
        var file = DataFiles.builder(spec)
                .withPath("/data/a.orc")
                .withPartition(partition)
                .withRecordCount(9)
                .withFileSizeInBytes(100)
                .withSplitOffsets(List.of(3L, 40L))
                .build();
        table.table().newAppend().appendFile(file).commit();
        FileScanTask secondStripe = null;
        for (FileScanTask stripe : table.tasks().get(0).split(1)) {
            secondStripe = stripe;
        }

        FileTask task = layout.imported(secondStripe);

        assertThat(task.constants()).hasSize(9).isEqualTo(Partitions.constants(file, spec));
        assertThat(List.of(task.start(), task.length(), task.endPosition())).containsExactly(40L, 60L, 9L);
        assertThat(task.file().format()).isEqualTo(file.format());
    }

    @ParameterizedTest
    @EnumSource
    void keepsWhereADeletionVectorLies(Layout layout) throws IOException {
        TestTable table = TestTable.create(folder, TestTable.ORDERS, 3);
        table.append(0, 10);
        table.deleteAt(table.live().subList(2, 5), List.of());
        FileScanTask planned = table.tasks().get(0);
        DeleteFile vector = planned.deletes().get(0);

        assertThat(layout.imported(planned).liveUnder()).singleElement().satisfies(delete -> {
            assertThat(delete.kind()).isEqualTo(DeleteRef.Kind.VECTOR);
            assertThat(delete.file().path()).isEqualTo(vector.location());
            assertThat(List.of(delete.offset(), delete.length(), delete.file().rows()))
                    .containsExactly(vector.contentOffset(), vector.contentSizeInBytes(), 3L);
        });
    }

    @ParameterizedTest
    @EnumSource
    void tellsWhetherTheJobHadAFilter(Layout layout) throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 10);

        assertThat(layout.read(table.tasks().get(0)).filtered()).isFalse();
        try (var tasks =
                table.table().newScan().filter(Expressions.notEqual("id", 3L)).planFiles()) {
            assertThat(layout.read(tasks.iterator().next()).filtered()).isTrue();
        }
    }

    @Test
    void emittedRowsAreCountedFromTheFirstFileThatHasAny() throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 3);
        table.append(10, 15);
        table.append(20, 22);
        table.deleteIds(0, 1, 2, 11);

        assertThat(idsAfter(table, 2)).containsExactly(13L, 14L, 20L, 21L);
        assertThat(idsAfter(table, 4)).containsExactly(20L, 21L);
        assertThatThrownBy(() -> idsAfter(table, 5)).hasMessageContaining("had emitted more rows of it");
    }

    @Test
    void equalityDeleteOfOneFileSparesANewerFileInTheSameSplit() throws IOException {
        TestTable table = TestTable.orders(folder);
        table.append(0, 5);
        table.deleteIds(1);
        table.append(1, 4);
        table.deleteIds(3);

        assertThat(idsAfter(table, 0)).containsExactly(0L, 2L, 4L, 1L, 2L);
    }

    @Test
    void legacySourceThatHasReadNothingHasNoSnapshot() throws IOException {
        byte[] none = ByteBuffer.allocate(Long.BYTES).putLong(-1).array();

        assertThat(StockSourceState.ofLegacy(List.of(none), List.of()).lastSnapshotId())
                .isNull();
    }

    @Test
    void splitsOfAnUnknownVersionAreRefused() {
        assertThatThrownBy(() -> StockSourceState.split(4, new byte[0]))
                .hasMessageContaining("version 4: this release reads 2 and 3");
    }

    /** Reads the rest of a stock split of all files, oldest first, that stood at its first file. */
    private static List<Long> idsAfter(TestTable table, long emittedRows) throws IOException {
        List<StockSplit.Slice> slices = table.tasks().stream()
                .sorted(Comparator.comparing(task -> task.file().dataSequenceNumber()))
                .map(task -> new StockSplit.Slice(task.spec(), task.file(), 0, task.length(), task.deletes()))
                .toList();
        var state = StockImport.of(
                new StockSourceState(true, table.head(), List.of(new StockSplit(slices, emittedRows, false))));
        SourceSpec spec = new TestSettings().resolve(TableAddress.at(table.location(), Map.of()));
        List<Long> ids = new ArrayList<>();
        try (var reads = new IcebergSplitReader(spec.address());
                SplitRows rows = reads.open(state.open().get(0), spec.read())) {
            for (TaskBatch batch = rows.next(); batch != null; batch = rows.next()) {
                while (batch.advance()) {
                    ids.add(batch.row().getLong(0));
                }
            }
        }
        return ids;
    }
}
