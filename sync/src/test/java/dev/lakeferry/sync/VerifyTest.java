package dev.lakeferry.sync;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.SharedTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.VerifyResult.Difference;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code verify} as a second opinion, with our readers and with Iceberg's. */
class VerifyTest extends SyncTestBase {
    private static final String RESYNC_WARNING = "discards what other writers put there";

    @Test
    void rowsThatWrongStatisticsHidFromSyncAreFound() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        appendClaimingIds(source, source.range(0, 5, "new"), 100L, 200L);
        sync(tables().where("id < 3"));

        for (VerifyResult result : List.of(verify(), verifyIndependently())) {
            assertDiffers(result, "The tables differ.", "--resync", RESYNC_WARNING, "Paimon tag");
            assertThat(result.differences()).containsEntry(Difference.MISSING, 3L);
        }
    }

    @Test
    void anEqualityDeleteThatWrongStatisticsHidFromSyncIsApplied() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        appendClaimingIds(source, source.range(0, 5, "new"), 100L, 200L);
        source.deleteIds(2);
        sync();

        for (VerifyResult result : List.of(verify(), verifyIndependently())) {
            assertThat(result.differences()).containsEntry(Difference.EXTRA, 1L);
            assertThat(result.samples().toString()).contains("id=2");
        }
    }

    @Test
    void aKeyThatTheTargetHoldsTwiceIsTheTargetsFaultAndAResyncMendsIt() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 5);
        assertSyncs(source, tables().tableOption("bucket", "-1"));
        BatchWriteBuilder builder = target().newBatchWriteBuilder();
        try (BatchTableWrite write = builder.newWrite();
                BatchTableCommit commit = builder.newCommit()) {
            write.write(GenericRow.of(1L, BinaryString.fromString("r1"), 1, null), 77);
            commit.commit(write.prepareCommit());
        }

        VerifyResult result =
                assertDiffers(verify(), "The target holds keys more than once", "--resync", RESYNC_WARNING);
        assertThat(result.problem()).doesNotContain("source has duplicate");
        assertThat(result.differences()).containsEntry(Difference.TARGET_DUPLICATE, 1L);

        assertSyncs(source, tables().resync());
        assertEqual(verify());
    }

    @Test
    void aKeyThatTheSourceHoldsTwiceIsMendedThereAndByAPlainSync() {
        var source = TestTable.orders(from());
        source.append(0, 5);
        source.append(source.range(1, 2, "retry"));
        sync();

        VerifyResult result =
                assertDiffers(verify(), "The source has duplicate keys", "remove them and run sync,", "--no-key");
        assertThat(result.problem()).doesNotContain("--resync");

        source.copyOnWrite(row -> row.get(3).equals("retry") ? null : row);
        assertSyncs(source);
        assertEqual(verify());
    }

    @Test
    void icebergsReadersAgreeOnEveryTypeInEveryFormat() {
        var source = TestTable.create(from(), RandomRecords.ALL_TYPES, 3);
        source.table().updateSchema().deleteColumn("variant").commit();
        source.table().updateSpec().addField("flag").commit();
        List<Record> rows = RandomRecords.of(source.table().schema(), 90, 1);
        source.writing(FileFormat.AVRO).append(rows.subList(0, 30));
        source.writing(FileFormat.ORC).append(rows.subList(30, 60));
        source.writing(FileFormat.PARQUET).append(rows.subList(60, 90));
        source.deleteAt(source.live().subList(10, 20), List.of());
        sync(tables().timeAsMicros());

        VerifyResult result = verifyIndependently();
        assertEqual(result);
        assertThat(result.sourceRows()).isEqualTo(80);
    }

    @Test
    void icebergsReadersFollowTheFilterTheColumnsAndTheNamesOfTheTarget() {
        var source = TestTable.create(from(), RandomRecords.ALL_TYPES, 3);
        source.append(RandomRecords.of(source.table().schema(), 40, 2));
        source.deleteIds(5, 6);
        sync(tables().where("point.x is not null or id < 10")
                .columns("text", "point.at", "variant", "d")
                .rename("text", "words")
                .rename("point.at", "moment")
                .variantAsBytes());
        source.table()
                .updateSchema()
                .deleteColumn("d")
                .addColumn("d", Types.StringType.get())
                .commit();

        assertThat(TargetRows.rows(target())).hasSizeBetween(8, 37);
        assertEqual(verifyIndependently());
    }

    @Test
    void uuidsAreFilteredAndDeletedThoughIcebergsOwnScanLosesThem() {
        var schema = new Schema(required(1, "tenant", Types.UUIDType.get()), optional(2, "n", Types.IntegerType.get()));
        var source = TestTable.create(from(), schema, 2);
        List<Record> rows = Stream.of("1", "3", "5", "b")
                .map(digit -> source.row(UUID.fromString(digit + "0000000-0000-0000-0000-000000000000"), 1))
                .toList();
        source.append(rows);
        source.delta(List.of(), source.equalityDeletes(rows.subList(2, 3), "tenant"));

        sync(tables().where("tenant >= '30000000-0000-0000-0000-000000000000'"));

        assertThat(PaimonTables.rows(target()))
                .extracting(row -> ((String) row.get(0)).substring(0, 1))
                .containsExactlyInAnyOrder("3", "b");
        assertEqual(verify());
        assertEqual(verifyIndependently());
    }

    @Test
    void anImportedStructAndItsUnsignedNumberAreRead() throws IOException {
        var row = new SimpleGroup(
                MessageTypeParser.parseMessageType("message m { optional group s { optional int32 n (UINT_32); } }"));
        row.addGroup("s").append("n", (int) 4_000_000_000L);
        importFile(Types.StructType.of(optional(2, "n", Types.LongType.get())), row);
        sync();

        assertThat(PaimonTables.rows(target())).containsExactly(List.of(List.of(4_000_000_000L)));
        assertEqual(verifyIndependently());
    }

    @Test
    void aFileThatIcebergCannotReadGivesNoVerdictButItsName() {
        var source = TestTable.create(from(), TestTable.ORDERS, 3).writing(FileFormat.ORC);
        source.append(0, 3);
        source.table()
                .updateSchema()
                .addColumn("rank", Types.IntegerType.get(), Literal.of(7))
                .commit();
        sync();

        assertFails(
                this::verifyIndependently,
                "Cannot verify",
                source.tasks().get(0).file().location(),
                "without --independent");
        assertEqual(verify());
    }

    @Test
    void readersThatDisagreeGiveNoVerdictAndNoAdviceToLoadAgain() throws IOException {
        // Iceberg takes a struct for null if the name mapping knows none of its fields.
        var row = new SimpleGroup(
                MessageTypeParser.parseMessageType("message m { optional group s { optional int32 other; } }"));
        row.addGroup("s").append("other", 1);
        importFile(Types.StructType.of(optional(2, "n", Types.LongType.get())), row);
        sync();

        VerifyResult result = assertDiffers(
                verifyIndependently(), "Cannot tell whether the tables are equal", "the engine that wrote them");
        assertThat(result.problem()).doesNotContain("--resync");
        assertThat(result.samples().toString()).contains("(s=null)", "(s=(n=null))");
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.lakeferry.source.testing.SharedTables#names")
    void icebergsReadersAgreeOnTablesOfOtherEngines(String name) {
        TableSync.Builder shared = between(SharedTables.metadataFile(name), to())
                .sourceSettings(Map.of("io-impl", SharedTables.MappedFileIO.class.getName()));

        sync(name.contains("variant") ? shared.variantAsBytes() : shared);

        assertEqual(shared.build().verifyIndependently());
    }

    private static void appendClaimingIds(TestTable source, List<Record> rows, long lower, long upper) {
        var metrics = new Metrics(
                (long) rows.size(),
                null,
                null,
                Map.of(1, 0L),
                null,
                Map.of(1, Conversions.toByteBuffer(Types.LongType.get(), lower)),
                Map.of(1, Conversions.toByteBuffer(Types.LongType.get(), upper)));
        DataFile file = DataFiles.builder(source.table().spec())
                .copy(source.write(rows).get(0))
                .withMetrics(metrics)
                .build();
        source.table().newAppend().appendFile(file).commit();
    }

    /** A table of one column, with one row in a file that has no field ids. */
    private void importFile(org.apache.iceberg.types.Type type, Group row) throws IOException {
        org.apache.iceberg.Table table =
                TestTable.create(from(), new Schema(optional(1, "s", type)), 2).table();
        Path path = folder.resolve("imported.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(path))
                .withConf(new PlainParquetConfiguration())
                .withType((MessageType) row.getType())
                .build()) {
            writer.write(row);
        }
        table.updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(MappingUtil.create(table.schema())))
                .commit();
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .withPath(path.toString())
                        .withFileSizeInBytes(Files.size(path))
                        .withRecordCount(1)
                        .build())
                .commit();
    }
}
