package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.fs.Path;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;

/** Looks inside a table's Parquet files. */
final class PageChecks {
    private PageChecks() {}

    static void forEachFile(FileStoreTable table, ThrowingConsumer<ParquetFileReader, IOException> action)
            throws IOException {
        for (ManifestEntry entry : table.store().newScan().plan().files()) {
            Path path = table.store()
                    .pathFactory()
                    .createDataFilePathFactory(entry.partition(), entry.bucket())
                    .toPath(entry.file());
            try (ParquetFileReader file = ParquetUtil.getParquetReader(
                    table.fileIO(), path, entry.file().fileSize(), new Options())) {
                action.accept(file);
            }
        }
    }

    /** The schemas are the same, and filters that skip row groups and pages by their bounds lose no row. */
    static void check(FileStoreTable fast, FileStoreTable plain, Random random) throws IOException {
        Set<MessageType> schemas = new HashSet<>();
        forEachFile(fast, file -> schemas.add(file.getFileMetaData().getSchema()));
        forEachFile(plain, file -> schemas.add(file.getFileMetaData().getSchema()));
        assertThat(schemas).hasSize(1);

        List<InternalRow> rows = read(plain, null);
        var filters = new PredicateBuilder(plain.rowType());
        for (int field = 0; field < plain.rowType().getFieldCount(); field++) {
            DataType type = plain.rowType().getTypeAt(field);
            // Paimon's filters and Parquet's bounds disagree on NaN and the two zeros, whoever wrote the file.
            if (type.isAnyOf(
                    DataTypeRoot.ARRAY, DataTypeRoot.MAP, DataTypeRoot.ROW, DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE)) {
                continue;
            }
            for (int i = 0; i < 3; i++) {
                Object value =
                        InternalRow.createFieldGetter(type, field).getFieldOrNull(RandomValues.pick(random, rows));
                Predicate filter = value == null ? filters.isNull(field) : filters.equal(field, value);
                assertThat(read(fast, filter).stream().filter(filter::test).count())
                        .as("rows with %s", filter)
                        .isEqualTo(rows.stream().filter(filter::test).count());
            }
        }
    }

    private static List<InternalRow> read(FileStoreTable table, Predicate filter) throws IOException {
        var copier = new InternalRowSerializer(table.rowType());
        var builder = table.newReadBuilder().withFilter(filter);
        List<InternalRow> rows = new ArrayList<>();
        builder.newRead()
                .createReader(builder.newScan().plan())
                .forEachRemaining(row -> rows.add(copier.toBinaryRow(row).copy()));
        return rows;
    }
}
