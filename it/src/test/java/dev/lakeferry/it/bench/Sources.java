package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Work.Change;
import dev.lakeferry.it.bench.Work.Size;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Generates each source table once, on all cores and in one commit. */
final class Sources {
    private final Path root;

    Sources(Path root) {
        this.root = root;
    }

    Source get(Shape shape, Size size) throws IOException {
        return get(shape, size, Change.NONE);
    }

    /** The table as it was before this change. */
    Source get(Shape shape, Size size, Change change) throws IOException {
        Schema columns = before(change, schema(shape));
        Path folder = columns.sameSchema(schema(shape))
                ? folder(shape, size)
                : Path.of(folder(shape, size) + "-before-" + change);
        // It is written last, so a table without it was cut short.
        Path checksum = folder.resolve("checksum");
        if (!Files.exists(checksum)) {
            FileUtils.deleteDirectory(folder.toFile());
            long start = System.nanoTime();
            Files.writeString(
                    checksum,
                    Long.toString(generate(folder, shape, columns, size.rows(shape), size.files)
                            .checksum()));
            System.out.printf(
                    "Generated %s in %s s%n", folder.getFileName(), (System.nanoTime() - start) / 1_000_000_000);
        }
        var table = new TestTable(FastLocalFileSystem.tables().load(folder.toString()));
        return new Source(table, shape, size.rows(shape), Long.parseLong(Files.readString(checksum)));
    }

    void delete(Shape shape, Size size) throws IOException {
        FileUtils.deleteDirectory(folder(shape, size).toFile());
    }

    static Source generate(Path folder, Shape shape, long rows, int files) {
        return generate(folder, shape, schema(shape), rows, files);
    }

    private static Source generate(Path folder, Shape shape, Schema columns, long rows, int files) {
        TestTable source = TestTable.create(folder, columns, 2);
        var checksum = new LongAdder();
        AppendFiles append = source.table().newAppend();
        IntStream.range(0, files)
                .parallel()
                .mapToObj(file ->
                        write(source.table(), shape, rows, rows * file / files, rows * (file + 1) / files, checksum))
                .toList()
                .forEach(append::appendFile);
        append.commit();
        return new Source(source, shape, rows, checksum.sum());
    }

    private static DataFile write(Table table, Shape shape, long rows, long from, long to, LongAdder checksum) {
        Function<RowData, Record> converter = RecordConverter.converter(schema(shape), TimeMapping.MILLIS);
        boolean narrow = table.schema().findField("dropped") != null;
        var file = table.io().newOutputFile(table.locationProvider().newDataLocation(from + "-" + to + ".parquet"));
        DataWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .dataFileFormat(FileFormat.PARQUET)
                .build()
                .newDataWriter(table.encryption().encrypt(file), table.spec(), null);
        try (writer) {
            for (long number = from; number < to; number++) {
                RowData row = shape.row(number, rows, 0);
                checksum.add(shape.hash(row));
                writer.write(narrow ? narrowed(converter.apply(row), table.schema()) : converter.apply(row));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return writer.toDataFile();
    }

    /** The columns that {@link Source#after} turns into the shape's own. */
    private static Schema before(Change change, Schema now) {
        List<Types.NestedField> columns = new ArrayList<>(now.columns());
        if (change == Change.EVOLVE) {
            columns.set(1, Types.NestedField.optional(2, "c0", Types.IntegerType.get()));
            columns.add(Types.NestedField.optional(columns.size() + 1, "dropped", Types.IntegerType.get()));
        } else if (change == Change.RELAX) {
            // Only c2 holds nulls.
            columns.replaceAll(column -> column.name().equals("c2") ? column : column.asRequired());
        }
        return new Schema(columns, now.identifierFieldIds());
    }

    private static Record narrowed(Record row, Schema columns) {
        Record narrow = GenericRecord.create(columns);
        for (int i = 0; i < row.size(); i++) {
            narrow.set(i, row.get(i));
        }
        narrow.set(1, Math.toIntExact(row.get(1, Long.class)));
        narrow.set(row.size(), row.get(2));
        return narrow;
    }

    private Path folder(Shape shape, Size size) {
        return root.resolve("%s-%s-rows-%s-files".formatted(shape, size.rows(shape), size.files));
    }

    private static Schema schema(Shape shape) {
        List<Types.NestedField> columns = new ArrayList<>();
        for (RowType.RowField field : shape.type().getFields()) {
            var column = Types.NestedField.optional(columns.size() + 1, field.getName(), icebergType(field.getType()));
            columns.add(columns.isEmpty() ? column.asRequired() : column);
        }
        return new Schema(columns, Set.of(1));
    }

    private static Type icebergType(LogicalType type) {
        return Types.fromPrimitiveString(
                switch (type.getTypeRoot()) {
                    case BIGINT -> "long";
                    case VARCHAR -> "string";
                    case TIMESTAMP_WITHOUT_TIME_ZONE -> "timestamp";
                    default -> type.asSummaryString();
                });
    }
}
