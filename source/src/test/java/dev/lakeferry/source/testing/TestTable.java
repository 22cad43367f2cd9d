package dev.lakeferry.source.testing;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.lakeferry.source.IcebergTable;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** A real Iceberg table in a folder, and the ways in which engines write to one. */
public final class TestTable {
    /** A key, a column to partition by, and two more. */
    public static final Schema ORDERS = new Schema(
            List.of(
                    required(1, "id", Types.LongType.get()),
                    optional(2, "region", Types.StringType.get(), "Where it goes"),
                    optional(3, "amount", Types.IntegerType.get()),
                    optional(4, "note", Types.StringType.get())),
            Set.of(1));

    public static final Schema KEYLESS_ORDERS = new Schema(ORDERS.columns());

    /** A live row, and where it lies. */
    public record Located(Record row, DataFile file, long position) {}

    private final Table table;
    private FileFormat format = FileFormat.PARQUET;

    public TestTable(Table table) {
        this.table = table;
    }

    public static TestTable create(Path folder, Schema schema, int formatVersion) {
        return create(folder, schema, PartitionSpec.unpartitioned(), formatVersion);
    }

    public static TestTable create(Path folder, Schema schema, PartitionSpec spec, int formatVersion) {
        return new TestTable(FastLocalFileSystem.tables()
                .create(schema, spec, Map.of("format-version", "" + formatVersion), folder.toString()));
    }

    public static TestTable orders(Path folder) {
        return create(folder, ORDERS, 2);
    }

    public Table table() {
        return table;
    }

    public String location() {
        return table.location();
    }

    public IcebergTable address() {
        return IcebergTable.at(location());
    }

    public Long head() {
        return table.currentSnapshot() == null ? null : table.currentSnapshot().snapshotId();
    }

    public List<String> rows() {
        return Rows.of(table);
    }

    public int formatVersion() {
        return TableUtil.formatVersion(table);
    }

    public TestTable writing(FileFormat chosen) {
        format = chosen;
        return this;
    }

    /** Parquet files get a row group every other row. */
    public TestTable withTinyRowGroups() {
        table.updateProperties()
                .set("write.parquet.row-group-size-bytes", "1")
                .set("write.parquet.row-group-check-min-record-count", "2")
                .set("write.parquet.row-group-check-max-record-count", "2")
                .commit();
        return this;
    }

    /** A row of the first columns; the others are null. */
    public Record row(Object... values) {
        Record record = GenericRecord.create(table.schema());
        for (int i = 0; i < values.length; i++) {
            record.set(i, values[i]);
        }
        return record;
    }

    /** Orders with the ids from {@code from} up to, but without, {@code to}. */
    public List<Record> range(long from, long to, String note) {
        return LongStream.range(from, to)
                .mapToObj(id -> row(id, "r" + id % 3, (int) (id % 100), note))
                .toList();
    }

    public long append(long from, long to) {
        return append(range(from, to, "new"));
    }

    public long append(List<Record> rows) {
        AppendFiles append = table.newAppend();
        write(rows).forEach(append::appendFile);
        append.commit();
        return head();
    }

    /** Writes as Flink's upsert sink does: an equality delete on the id beside the new rows. */
    public long upsert(List<Record> rows) {
        return delta(rows, equalityDeletes(rows, "id"));
    }

    public long deleteIds(long... ids) {
        return delta(
                List.of(),
                equalityDeletes(LongStream.of(ids).mapToObj(id -> row(id)).toList(), "id"));
    }

    public long delta(List<Record> rows, List<DeleteFile> deletes) {
        RowDelta delta = table.newRowDelta();
        write(rows).forEach(delta::addRows);
        deletes.forEach(delta::addDeletes);
        delta.commit();
        return head();
    }

    /** Deletes by position, with a vector that takes in the file's earlier deletes on version 3, and adds rows. */
    public long deleteAt(List<Located> dead, List<Record> added) {
        RowDelta delta = table.newRowDelta().validateFromSnapshot(head());
        write(added).forEach(delta::addRows);
        addPositionDeletes(delta, dead);
        delta.commit();
        return head();
    }

    /** Rewrites the files that hold a row which {@code change} alters, or drops by returning null. */
    public long copyOnWrite(UnaryOperator<Record> change) {
        List<Located> live = live();
        Set<DataFile> touched = live.stream()
                .filter(row -> !row.row().equals(change.apply(row.row())))
                .map(Located::file)
                .collect(Collectors.toSet());
        OverwriteFiles overwrite = table.newOverwrite();
        touched.forEach(overwrite::deleteFile);
        write(live.stream()
                        .filter(row -> touched.contains(row.file()))
                        .map(row -> change.apply(row.row()))
                        .filter(Objects::nonNull)
                        .toList())
                .forEach(overwrite::addFile);
        overwrite.commit();
        return head();
    }

    /** Rewrites all data files with their deletes applied. */
    public long compact() {
        RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(head());
        tasks().forEach(task -> rewrite.deleteFile(task.file()));
        write(live().stream().map(Located::row).toList()).forEach(rewrite::addFile);
        rewrite.commit();
        return head();
    }

    public void expireAllButHead() {
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
    }

    public List<FileScanTask> tasks() {
        List<FileScanTask> tasks = new ArrayList<>();
        try (CloseableIterable<FileScanTask> planned = table.newScan().planFiles()) {
            planned.forEach(tasks::add);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return tasks;
    }

    /** The live rows, in an order that depends only on their values. */
    public List<Located> live() {
        Map<String, DataFile> files = new HashMap<>();
        tasks().forEach(task -> files.put(task.file().location(), task.file()));
        Schema located =
                TypeUtil.join(table.schema(), new Schema(MetadataColumns.FILE_PATH, MetadataColumns.ROW_POSITION));
        int width = table.schema().columns().size();
        List<Located> rows = new ArrayList<>();
        try (CloseableIterable<Record> records =
                IcebergGenerics.read(table).project(located).build()) {
            for (Record record : records) {
                Record row = row(IntStream.range(0, width).mapToObj(record::get).toArray());
                rows.add(new Located(
                        row, files.get(record.get(width, String.class)), record.get(width + 1, Long.class)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        rows.sort(Comparator.comparing(row -> Rows.text(row.row())));
        return rows;
    }

    /** One data file for each partition that the rows fall in. */
    public List<DataFile> write(List<Record> rows) {
        List<DataFile> files = new ArrayList<>();
        PartitionSpec spec = table.spec();
        byPartition(rows, spec).forEach((partition, group) -> {
            DataWriter<Record> writer = writers().build().newDataWriter(newFile(format), spec, partition);
            group.forEach(writer::write);
            close(writer);
            files.add(writer.toDataFile());
        });
        return files;
    }

    /** Equality deletes on these columns of the rows, each in its row's partition under the current spec. */
    public List<DeleteFile> equalityDeletes(List<Record> rows, String... columns) {
        List<DeleteFile> files = new ArrayList<>();
        byPartition(rows, table.spec())
                .forEach((partition, group) -> files.add(equalityDelete(group, table.spec(), partition, columns)));
        return files;
    }

    public DeleteFile equalityDelete(List<Record> rows, PartitionSpec spec, StructLike partition, String... columns) {
        Schema compared = table.schema().select(columns);
        EqualityDeleteWriter<Record> writer = writers()
                .equalityFieldIds(compared.columns().stream()
                        .mapToInt(Types.NestedField::fieldId)
                        .toArray())
                .equalityDeleteRowSchema(compared)
                .build()
                .newEqualityDeleteWriter(newFile(format), spec, partition);
        for (Record row : rows) {
            Record key = GenericRecord.create(compared);
            Stream.of(columns).forEach(column -> key.setField(column, row.getField(column)));
            writer.write(key);
        }
        close(writer);
        return writer.toDeleteFile();
    }

    public void addPositionDeletes(RowDelta delta, List<Located> dead) {
        if (formatVersion() >= 3) {
            addVectors(delta, dead);
            return;
        }
        Map<String, List<Located>> byPartition = dead.stream()
                .sorted(Comparator.comparing((Located row) -> row.file().location())
                        .thenComparing(Located::position))
                .collect(Collectors.groupingBy(
                        row -> row.file().specId() + "" + row.file().partition()));
        for (List<Located> group : byPartition.values()) {
            DataFile file = group.get(0).file();
            PositionDeleteWriter<Record> writer = writers()
                    .build()
                    .newPositionDeleteWriter(newFile(format), table.specs().get(file.specId()), file.partition());
            group.forEach(row ->
                    writer.write(PositionDelete.<Record>create().set(row.file().location(), row.position())));
            close(writer);
            delta.addDeletes(writer.toDeleteFile());
        }
    }

    private void addVectors(RowDelta delta, List<Located> dead) {
        Map<String, List<DeleteFile>> earlier = new HashMap<>();
        tasks().forEach(task -> earlier.put(
                task.file().location(),
                task.deletes().stream()
                        .filter(delete -> delete.content() == FileContent.POSITION_DELETES)
                        .toList()));
        var loader = new BaseDeleteLoader(delete -> table.io().newInputFile(delete.location()));
        var writer = new BaseDVFileWriter(
                () -> newFile(FileFormat.PUFFIN).encryptingOutputFile(),
                path -> earlier.getOrDefault(path, List.of()).isEmpty()
                        ? null
                        : loader.loadPositionDeletes(earlier.get(path), path));
        dead.forEach(row -> writer.delete(
                row.file().location(),
                row.position(),
                table.specs().get(row.file().specId()),
                row.file().partition()));
        close(writer);
        writer.result().deleteFiles().forEach(delta::addDeletes);
        writer.result().rewrittenDeleteFiles().forEach(delta::removeDeletes);
    }

    private Map<PartitionKey, List<Record>> byPartition(List<Record> rows, PartitionSpec spec) {
        Map<PartitionKey, List<Record>> groups = new LinkedHashMap<>();
        var wrapper = new InternalRecordWrapper(table.schema().asStruct());
        var key = new PartitionKey(spec, table.schema());
        for (Record row : rows) {
            key.partition(wrapper.wrap(row));
            if (!groups.containsKey(key)) {
                groups.put(key.copy(), new ArrayList<>());
            }
            groups.get(key).add(row);
        }
        return groups;
    }

    private GenericFileWriterFactory.Builder writers() {
        return new GenericFileWriterFactory.Builder(table)
                .dataFileFormat(format)
                .deleteFileFormat(format);
    }

    private org.apache.iceberg.encryption.EncryptedOutputFile newFile(FileFormat kind) {
        String path = table.locationProvider()
                .newDataLocation(kind.addExtension(UUID.randomUUID().toString()));
        return table.encryption().encrypt(table.io().newOutputFile(path));
    }

    private static void close(Closeable writer) {
        try {
            writer.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
