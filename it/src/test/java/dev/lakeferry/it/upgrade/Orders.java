package dev.lakeferry.it.upgrade;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.lakeferry.source.testing.FastLocalFileSystem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.types.Types;

/**
 * The Iceberg table that the stock jobs read. Every file has position deletes, so that a count of emitted rows is no
 * position. The equality deletes name ids of all files but reach only the older half, which a stock split tells only by
 * what it lists for each file.
 */
final class Orders {
    private static final Schema SCHEMA =
            new Schema(required(1, "id", Types.LongType.get()), optional(2, "region", Types.StringType.get()));
    private static final int FILES = 24;
    private static final int ROWS_PER_FILE = 250;
    private static final int REGIONS = 3;

    private final Table table;
    private final GenericFileWriterFactory writers;
    private final Map<Long, List<List<Object>>> read = new HashMap<>();
    private final List<DataFile> files = new ArrayList<>();

    Orders(Path folder) throws IOException {
        var spec = PartitionSpec.builderFor(SCHEMA).identity("region").build();
        table = FastLocalFileSystem.tables().create(SCHEMA, spec, Map.of("format-version", "2"), folder.toString());
        writers = new GenericFileWriterFactory.Builder(table)
                .equalityFieldIds(new int[] {1})
                .equalityDeleteRowSchema(SCHEMA.select("id"))
                .build();
        append(FILES / 2);
        deleteByEquality();
        append(FILES / 2);
        deleteByPosition();
    }

    String location() {
        return table.location();
    }

    long snapshotId() {
        return table.currentSnapshot().snapshotId();
    }

    String uuid() {
        return table.uuid().toString();
    }

    List<List<Object>> rows() {
        return rows(snapshotId());
    }

    /** Each row as its id and its region. */
    List<List<Object>> rows(long snapshotId) {
        return read.computeIfAbsent(snapshotId, this::read);
    }

    private List<List<Object>> read(long snapshotId) {
        List<List<Object>> rows = new ArrayList<>();
        try (var records = IcebergGenerics.read(table).useSnapshot(snapshotId).build()) {
            records.forEach(row -> rows.add(List.of(row.get(0), row.get(1))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    void append(int count) throws IOException {
        AppendFiles append = table.newAppend();
        for (int i = 0; i < count; i++) {
            int region = files.size() % REGIONS;
            var writer = writers.newDataWriter(newFile(), table.spec(), partition(region));
            try (writer) {
                for (long row = 0; row < ROWS_PER_FILE; row++) {
                    long id = (long) files.size() * ROWS_PER_FILE + row;
                    writer.write(GenericRecord.create(SCHEMA).copy("id", id, "region", "r" + region));
                }
            }
            files.add(writer.toDataFile());
            append.appendFile(writer.toDataFile());
        }
        append.commit();
    }

    private void deleteByEquality() throws IOException {
        RowDelta delta = table.newRowDelta();
        for (int region = 0; region < REGIONS; region++) {
            var writer = writers.newEqualityDeleteWriter(newFile(), table.spec(), partition(region));
            try (writer) {
                for (long id = 7; id < FILES * ROWS_PER_FILE; id += 25) {
                    writer.write(GenericRecord.create(SCHEMA.select("id")).copy("id", id));
                }
            }
            delta.addDeletes(writer.toDeleteFile());
        }
        delta.commit();
    }

    private void deleteByPosition() throws IOException {
        RowDelta delta = table.newRowDelta();
        for (DataFile file : files) {
            var writer = writers.newPositionDeleteWriter(newFile(), table.spec(), file.partition());
            try (writer) {
                for (long position = 1; position < ROWS_PER_FILE; position += 10) {
                    writer.write(PositionDelete.<Record>create().set(file.location(), position));
                }
            }
            delta.addDeletes(writer.toDeleteFile());
        }
        delta.commit();
    }

    private StructLike partition(int region) {
        return GenericRecord.create(table.spec().partitionType()).copy("region", "r" + region);
    }

    private EncryptedOutputFile newFile() {
        String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
        return EncryptedFiles.plainAsEncryptedOutput(table.io().newOutputFile(path));
    }
}
