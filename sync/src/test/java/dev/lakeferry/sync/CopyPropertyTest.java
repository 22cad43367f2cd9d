package dev.lakeferry.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.predicate.CompareUtils;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.RawFile;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds the files that sync copies against the source's rows, with Paimon's reads, filters and compaction. */
class CopyPropertyTest extends SyncTestBase {
    private static final int FIRST_SEED = Integer.getInteger("first", 0);
    private static final int SEEDS = Integer.getInteger("seeds", RandomLargeFiles.KINDS);
    private static final Schema PADDED = new Schema(
            required(1, "id", Types.LongType.get()),
            required(2, "amount", Types.IntegerType.get()),
            required(3, "secret", Types.StringType.get()),
            required(4, "ts", Types.TimestampType.withoutZone()),
            required(5, "padding", Types.BinaryType.get()));

    @Tag("slow")
    @Test
    void filesOfAnySchemaHistoryAreCopiedAndGiveTheSourcesRows() throws Exception {
        for (int seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            var files = new RandomLargeFiles(folder.resolve("source-" + seed), seed);
            List<String> rows = TargetRows.plain(files.source().rows());
            Path target = folder.resolve("copied-" + seed);
            sync(between(files.source().location(), target));

            FileStoreTable table = PaimonTables.load(target);
            assertThat(copies(table)).as("seed %s", seed).isEqualTo(files.copyable());
            assertSameRows(table, rows);
            checkFilters(table, new Random(seed));
            compact(table);
            assertThat(copies(table)).isEmpty();
            assertSameRows(table, rows);
        }
    }

    @Test
    void aFileIsCopiedByteForByteIfOnlyItsColumnsOrderAndNullabilityDiffer() throws Exception {
        TestTable source = padded();
        source.table()
                .updateSchema()
                .makeColumnOptional("amount")
                .moveAfter("ts", "id")
                .commit();

        assertSyncs(source);
        assertThat(Files.mismatch(
                        onlyFile(), Path.of(source.tasks().get(0).file().location())))
                .isEqualTo(-1);
        checkFilters(target(), new Random(0));
    }

    @Test
    void aSplicedFileHasNoByteOfAnUnselectedColumnAndItsPagesAreStillSkipped() throws Exception {
        TestTable source = padded();
        source.table()
                .updateSchema()
                .updateColumn("amount", Types.LongType.get())
                .addColumn("added", Types.DoubleType.get())
                .commit();
        sync(tables().columns("id", "amount", "added").rename("amount", "total"));

        assertThat(copies(target())).containsExactly(0L);
        assertThat(Files.readString(onlyFile(), ISO_8859_1)).doesNotContain("secret", "hush");
        var where = new PredicateBuilder(target().rowType());
        assertThat(read(target().newReadBuilder().withFilter(where.equal(1, -25L))))
                .isEqualTo(LongStream.range(20, 30)
                        .mapToObj(id -> Arrays.<Object>asList(id, -id, null))
                        .toList());
        assertThat(read(target().newReadBuilder().withFilter(where.isNotNull(2))))
                .isEmpty();
        checkFilters(target(), new Random(0));
        assertThat(read(target().newReadBuilder()))
                .extracting(row -> row.get(0))
                .as("the file's row order")
                .isEqualTo(LongStream.range(0, RandomLargeFiles.ROWS_A_FILE)
                        .boxed()
                        .toList());
    }

    @Test
    void aDeletionVectorOnASplicedFileHoldsThroughSkippedPagesAndACompaction() throws Exception {
        TestTable source = padded();
        source.table()
                .updateSchema()
                .updateColumn("amount", Types.LongType.get())
                .deleteColumn("secret")
                .commit();
        source.deleteAt(
                source.live().stream().filter(row -> row.position() % 7 == 0).toList(), List.of());
        assertSyncs(source, tablesWith("deletion-vectors.enabled=true"));

        assertThat(copies(target())).containsExactly(0L);
        var where = new PredicateBuilder(target().rowType());
        assertThat(read(target().newReadBuilder().withFilter(where.equal(1, -25L))))
                .extracting(row -> row.get(0))
                .containsExactly(20L, 22L, 23L, 24L, 25L, 26L, 27L, 29L);
        checkFilters(target(), new Random(0));

        var table = target();
        var files = table.newSnapshotReader().read().dataSplits().get(0).dataFiles();
        try (var commit = table.newBatchWriteBuilder().newCommit()) {
            var write = (BaseAppendFileStoreWrite) table.store().newWrite("compactor");
            commit.commit(List.of(new AppendCompactTask(BinaryRow.EMPTY_ROW, files).doCompact(table, write)));
            write.close();
        }
        assertThat(copies(target())).isEmpty();
        assertSameRows(target(), TargetRows.plain(source.rows()));
    }

    @Test
    void aTargetWhoseColumnsAreNotTheSourcesOwnTakesNoCopy() throws Exception {
        TestTable source = padded();
        PaimonTables.create(
                to(),
                org.apache.paimon.schema.Schema.newBuilder()
                        .column("ID", DataTypes.BIGINT())
                        .column("amount", DataTypes.INT())
                        .column("secret", DataTypes.STRING())
                        .column("ts", DataTypes.TIMESTAMP(6))
                        .column("padding", DataTypes.BYTES())
                        .build());

        assertSyncs(source);
        assertThat(copies(target())).isEmpty();
    }

    /** One uncompressed file with one row group, and pages of ten rows. */
    private TestTable padded() {
        var source = TestTable.create(from(), PADDED, 2);
        source.table()
                .updateProperties()
                .set("write.parquet.compression-codec", "uncompressed")
                .set("write.parquet.page-row-limit", "10")
                .set("write.parquet.row-group-check-min-record-count", "10")
                .commit();
        var random = new Random(0);
        source.append(LongStream.range(0, RandomLargeFiles.ROWS_A_FILE)
                .mapToObj(id -> {
                    byte[] padding = new byte[4_000];
                    random.nextBytes(padding);
                    return source.row(
                            id, (int) -id, "hush", LocalDateTime.of(2024, 5, 6, 7, 8), ByteBuffer.wrap(padding));
                })
                .toList());
        return source;
    }

    private Path onlyFile() {
        List<RawFile> files = files(target());
        assertThat(files).hasSize(1);
        return Path.of(
                new org.apache.paimon.fs.Path(files.get(0).path()).toUri().getPath());
    }

    @Test
    void aNaNThatItsWriterLeftOutOfTheBoundsIsStillFound() throws IOException {
        var schema = new Schema(
                required(1, "id", Types.LongType.get()),
                required(2, "d", Types.DoubleType.get()),
                required(3, "padding", Types.BinaryType.get()));
        var source = TestTable.create(from(), schema, 2);
        byte[] padding = new byte[1 << 20];
        new Random(0).nextBytes(padding);
        DataFile file = source.write(List.of(
                        source.row(0L, 1.0, ByteBuffer.wrap(padding)),
                        source.row(1L, Double.NaN, ByteBuffer.allocate(0))))
                .get(0);
        long size = boundAsArrowDoes(Path.of(file.location()), 1, 1.0);
        source.table()
                .newAppend()
                .appendFile(DataFiles.builder(source.table().spec())
                        .copy(file)
                        .withFileSizeInBytes(size)
                        .build())
                .commit();

        assertSyncs(source);
        checkFilters(target(), new Random(0));
    }

    /** Rewrites the footer of a file with one row group, and gives the file's new size. */
    private static long boundAsArrowDoes(Path file, int column, double onlyNumber) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        int length = BytesUtils.readIntLittleEndian(bytes, bytes.length - 8);
        int start = bytes.length - 8 - length;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
        byte[] bound = BytesUtils.longToBytes(Double.doubleToLongBits(onlyNumber));
        footer.setCreated_by("parquet-cpp-arrow version 21.0.0");
        ColumnChunk chunk = footer.getRow_groups().get(0).getColumns().get(column);
        chunk.getMeta_data()
                .setStatistics(
                        new Statistics().setNull_count(0).setMin_value(bound).setMax_value(bound));

        var out = new ByteArrayOutputStream();
        out.write(bytes, 0, start);
        Util.writeFileMetaData(footer, out);
        BytesUtils.writeIntLittleEndian(out, out.size() - start);
        out.write(bytes, bytes.length - 4, 4);
        return Files.size(Files.write(file, out.toByteArray()));
    }

    private static void assertSameRows(FileStoreTable table, List<String> expected) {
        List<String> rows = TargetRows.rows(table);
        assertThat(rows.size()).as(table.name()).isEqualTo(expected.size());
        for (int i = 0; i < rows.size(); i++) {
            assertThat(rows.get(i)).as(table.name()).isEqualTo(expected.get(i));
        }
    }

    /** A read may give more rows than its filter asks for, but never fewer, and each with its own values. */
    private static void checkFilters(FileStoreTable table, Random random) throws IOException {
        RowType type = table.rowType();
        int[] projection = IntStream.range(0, type.getFieldCount())
                .filter(column -> !type.getFields().get(column).name().equals("padding"))
                .toArray();
        RowType projected = type.project(projection);
        List<InternalRow> all = binaryRows(table.newReadBuilder().withProjection(projection));
        for (int column = 0; column < projection.length; column++) {
            var getter = InternalRow.createFieldGetter(projected.getTypeAt(column), column);
            List<Object> values = all.stream()
                    .map(getter::getFieldOrNull)
                    .filter(Objects::nonNull)
                    .toList();
            List<Object> literals = literals(projected.getTypeAt(column), values, random);
            List<Predicate> pushed = filters(type, projection[column], literals);
            List<Predicate> tested = filters(projected, column, literals);
            for (int i = 0; i < pushed.size(); i++) {
                List<InternalRow> found = binaryRows(
                        table.newReadBuilder().withProjection(projection).withFilter(pushed.get(i)));
                List<InternalRow> actual = matching(found, tested.get(i));
                List<InternalRow> expected = matching(all, tested.get(i));
                String filter = "%s where %.80s".formatted(table.name(), pushed.get(i));
                assertThat(actual.size()).as("%s", filter).isEqualTo(expected.size());
                for (int row = 0; row < actual.size(); row++) {
                    if (!actual.get(row).equals(expected.get(row))) {
                        assertThat(PaimonTables.values(actual.get(row), projected))
                                .as("%s", filter)
                                .isEqualTo(PaimonTables.values(expected.get(row), projected));
                    }
                }
            }
        }
    }

    /** The least and the greatest value, which wrong bounds would lose first, and one more. */
    private static List<Object> literals(DataType type, List<Object> values, Random random) {
        if (values.isEmpty() || type.is(DataTypeFamily.CONSTRUCTED)) {
            return List.of();
        }
        Comparator<Object> order = (left, right) -> CompareUtils.compareLiteral(type, left, right);
        var sorted = new TreeSet<>(order);
        sorted.addAll(values);
        return List.of(sorted.first(), sorted.last(), values.get(random.nextInt(values.size())));
    }

    private static List<Predicate> filters(RowType type, int column, List<Object> literals) {
        var where = new PredicateBuilder(type);
        List<Predicate> filters = new ArrayList<>(List.of(where.isNull(column), where.isNotNull(column)));
        if (!literals.isEmpty()) {
            filters.add(where.lessOrEqual(column, literals.get(0)));
            filters.add(where.greaterOrEqual(column, literals.get(1)));
            filters.add(where.equal(column, literals.get(2)));
            filters.add(where.notEqual(column, literals.get(2)));
        }
        return filters;
    }

    private static List<List<Object>> read(ReadBuilder builder) throws IOException {
        return binaryRows(builder).stream()
                .map(row -> PaimonTables.values(row, builder.readType()))
                .toList();
    }

    private static List<InternalRow> binaryRows(ReadBuilder builder) throws IOException {
        var serializer = new InternalRowSerializer(builder.readType());
        List<InternalRow> rows = new ArrayList<>();
        builder.newRead()
                .createReader(builder.newScan().plan())
                .forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        return rows;
    }

    private static List<InternalRow> matching(List<InternalRow> rows, Predicate filter) {
        return rows.stream()
                .filter(filter::test)
                .sorted(Comparator.comparingLong(row -> row.getLong(0)))
                .toList();
    }

    /** Has Paimon rewrite each partition's files, even a single one. */
    private static void compact(FileStoreTable table) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        var write = (BaseAppendFileStoreWrite) table.store().newWrite("compactor");
        try {
            for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
                List<DataFileMeta> after =
                        write.compactRewrite(split.partition(), split.bucket(), null, split.dataFiles());
                messages.add(new CommitMessageImpl(
                        split.partition(),
                        split.bucket(),
                        split.totalBuckets(),
                        DataIncrement.emptyIncrement(),
                        new CompactIncrement(split.dataFiles(), after, List.of())));
            }
        } finally {
            write.close();
        }
        try (var commit = table.newBatchWriteBuilder().newCommit()) {
            commit.commit(messages);
        }
    }

    private static List<RawFile> files(FileStoreTable table) {
        return table.newSnapshotReader().read().dataSplits().stream()
                .flatMap(split -> split.convertToRawFiles().orElseThrow().stream())
                .toList();
    }

    /** The first id of each live file that is a copy, which the name that Iceberg gives a file's schema shows. */
    private static Set<Long> copies(FileStoreTable table) throws IOException {
        Set<Long> firstIds = new TreeSet<>();
        for (RawFile file : files(table)) {
            var path = new org.apache.paimon.fs.Path(file.path());
            assertThat(table.fileIO().getFileSize(path)).isEqualTo(file.fileSize());
            try (var reader = ParquetFileReader.open(
                    new LocalInputFile(Path.of(path.toUri().getPath())))) {
                MessageType schema = reader.getFileMetaData().getSchema();
                if (schema.getName().equals("table")) {
                    var first = new ColumnIOFactory()
                            .getColumnIO(schema)
                            .getRecordReader(reader.readNextRowGroup(), new GroupRecordConverter(schema));
                    firstIds.add(first.read().getLong("id", 0));
                }
            }
        }
        return firstIds;
    }
}
