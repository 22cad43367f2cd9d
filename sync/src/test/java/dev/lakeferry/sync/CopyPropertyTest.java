package dev.lakeferry.sync;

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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.predicate.CompareUtils;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds files that sync copies whole against files that it writes row by row. */
class CopyPropertyTest extends SyncTestBase {
    private static final int SEEDS = Integer.getInteger("seeds", RandomLargeFiles.KINDS);

    @Tag("slow")
    @Test
    void copiedAndRewrittenFilesGiveTheSourcesRowsUnderAnyFilter() throws IOException {
        int files = 0;
        int copies = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            TestTable source = RandomLargeFiles.create(folder.resolve("source-" + seed), seed);
            List<String> rows = TargetRows.plain(source.rows());
            Path copied = folder.resolve("copied-" + seed);
            Path rewritten = folder.resolve("rewritten-" + seed);
            sync(between(source.location(), copied));
            // A target that names its compression takes no copies.
            sync(between(source.location(), rewritten).tableOption("file.compression", "zstd"));

            for (Path target : List.of(copied, rewritten)) {
                FileStoreTable table = PaimonTables.load(target);
                assertThat(TargetRows.rows(table)).as("%s", target).isEqualTo(rows);
                checkFilters(table, new Random(seed));
            }
            assertThat(copiesIn(rewritten, source)).isZero();
            copies += copiesIn(copied, source);
            files += source.tasks().size();
        }
        assertThat(copies).as("copies among %s files", files).isBetween(files / 4, files - 1);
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

    /** A read may give more rows than its filter asks for, but never fewer. */
    private static void checkFilters(FileStoreTable table, Random random) throws IOException {
        for (int column = 1; column < table.rowType().getFieldCount(); column++) {
            DataType type = table.rowType().getTypeAt(column);
            int[] projection = {0, column};
            List<InternalRow> all = read(table.newReadBuilder().withProjection(projection));
            var getter = InternalRow.createFieldGetter(type, 1);
            List<Object> values = all.stream()
                    .map(getter::getFieldOrNull)
                    .filter(Objects::nonNull)
                    .toList();
            List<Object> literals = literals(type, values, random);
            List<Predicate> pushed = filters(table.rowType(), column, literals);
            List<Predicate> tested = filters(table.rowType().project(projection), 1, literals);
            for (int i = 0; i < pushed.size(); i++) {
                List<InternalRow> found =
                        read(table.newReadBuilder().withProjection(projection).withFilter(pushed.get(i)));
                assertThat(ids(found, tested.get(i)))
                        .as("%s where %.80s", table.name(), pushed.get(i))
                        .isEqualTo(ids(all, tested.get(i)));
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

    private static List<InternalRow> read(ReadBuilder builder) throws IOException {
        var serializer = new InternalRowSerializer(builder.readType());
        List<InternalRow> rows = new ArrayList<>();
        builder.newRead()
                .createReader(builder.newScan().plan())
                .forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        return rows;
    }

    private static List<Long> ids(List<InternalRow> rows, Predicate filter) {
        return rows.stream()
                .filter(filter::test)
                .map(row -> row.getLong(0))
                .sorted()
                .toList();
    }

    private static int copiesIn(Path target, TestTable source) throws IOException {
        int copies = 0;
        try (Stream<Path> walk = Files.walk(target)) {
            for (Path file : walk.filter(Files::isRegularFile).toList()) {
                for (FileScanTask task : source.tasks()) {
                    copies += Files.mismatch(file, Path.of(task.file().location())) < 0 ? 1 : 0;
                }
            }
        }
        return copies;
    }
}
