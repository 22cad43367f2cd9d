package dev.lakeferry.source.engine;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.filter.RowFilter;
import dev.lakeferry.source.internal.plan.Manifests;
import dev.lakeferry.source.model.Filters;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.StructLikeSet;
import org.apache.iceberg.util.StructProjection;
import org.jspecify.annotations.Nullable;

/**
 * Reads a snapshot for {@code verify --independent}: planned by Iceberg's scan, and read by its row readers and delete
 * filter, so that a fault in our planning or decoding cannot hide on both sides of the comparison.
 *
 * Iceberg's use of statistics loses rows and equality deletes of uuid columns. So it is given no filter, and each file
 * gets all the equality deletes of its partition.
 */
final class IndependentSnapshotReader implements SnapshotReader {
    private final @Nullable Long snapshotId;
    private final ReadSpec read;
    private final TableLoader loader;
    private @Nullable Table table;

    private record Task(DataFile file, List<DeleteFile> deletes) implements Serializable {}

    IndependentSnapshotReader(TableAddress address, @Nullable Long snapshotId, ReadSpec read) {
        this.snapshotId = snapshotId;
        this.read = read;
        this.loader = address.open();
    }

    @Override
    public void plan(int parallelism, ThrowingConsumer<byte[], IOException> splits) throws IOException {
        Long id = snapshotId;
        if (id == null) {
            return;
        }
        Snapshot snapshot = table().snapshot(id);
        if (snapshot == null) {
            throw new Refusal("Cannot verify against %s: snapshot %s has just expired. Run sync, and verify again."
                    .formatted(table().name(), id));
        }
        // Iceberg would take a manifest that was cut for an empty one.
        Manifests.data(table(), snapshot).forEach(manifest -> Manifests.forEachDataFile(table(), manifest, file -> {}));
        List<DeleteFile> equalityDeletes = equalityDeletes(snapshot);
        try (CloseableIterable<FileScanTask> tasks =
                table().newScan().useSnapshot(id).planFiles()) {
            for (FileScanTask task : tasks) {
                List<DeleteFile> deletes = Stream.concat(
                                task.deletes().stream()
                                        .filter(delete -> delete.content() == FileContent.POSITION_DELETES),
                                equalityDeletes.stream().filter(delete -> applies(delete, task.file())))
                        .toList();
                splits.accept(
                        InstantiationUtil.serializeObject(new Task(task.file().copyWithoutStats(), deletes)));
            }
        }
    }

    @Override
    public void read(byte[] split, Consumer<RowData> rows) throws IOException {
        Task task;
        try {
            task = InstantiationUtil.deserializeObject(split, Task.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
        var files = new GenericFiles(table());
        var deletes = new Deletes(files, task, columns(task));
        Schema schema = deletes.requiredSchema();
        StructProjection filtered = StructProjection.create(schema, read.filterColumns());
        Predicate<StructLike> passes = RowFilter.of(read.filterColumns().asStruct(), read.filter());
        Function<Record, RowData> toRow =
                GenericRows.converter(schema.asStruct(), read.output().asStruct(), read.time());

        Predicate<Record> notDeleted = deletes.eqDeletedRowFilter();
        PositionDeleteIndex positions = deletes.deletedRowPositions();
        int position = schema.columns().indexOf(MetadataColumns.ROW_POSITION);
        files.forEach(task.file(), schema, record -> {
            if ((positions == null || !positions.isDeleted(record.get(position, Long.class)))
                    && notDeleted.test(record)
                    && passes.test(filtered.wrap(record))) {
                rows.accept(toRow.apply(record));
            }
        });
    }

    @Override
    public void close() {
        loader.close();
    }

    private Table table() {
        if (table == null) {
            table = loader.load();
        }
        return table;
    }

    private List<DeleteFile> equalityDeletes(Snapshot snapshot) {
        List<DeleteFile> deletes = new ArrayList<>();
        for (ManifestFile manifest : Manifests.deletes(table(), snapshot)) {
            Manifests.forEachDeleteFile(table(), manifest, file -> {
                if (file.content() == FileContent.EQUALITY_DELETES) {
                    deletes.add(file.copyWithoutStats());
                }
            });
        }
        return deletes;
    }

    private boolean applies(DeleteFile delete, DataFile file) {
        PartitionSpec spec = requireNonNull(table().specs().get(delete.specId()));
        if (delete.dataSequenceNumber() <= file.dataSequenceNumber()) {
            return false;
        }
        return spec.isUnpartitioned()
                || (delete.specId() == file.specId()
                        && IntStream.range(0, spec.fields().size())
                                .allMatch(i -> Objects.equals(valueOf(delete, i), valueOf(file, i))));
    }

    /** A scan gives an older snapshot's partition values in the types of that time, which may have been widened since. */
    private static @Nullable Object valueOf(ContentFile<?> file, int position) {
        Object value = file.partition().get(position, Object.class);
        if (value instanceof Integer number) {
            return number.longValue();
        }
        return value instanceof Float number ? (Object) number.doubleValue() : value;
    }

    /**
     * The top-level columns that the output, the filter and the deletes need. They are read whole, since Iceberg may take
     * a struct for null if a file has none of the fields that are asked for.
     */
    private Schema columns(Task task) {

        Set<Integer> ids =
                new TreeSet<>(TypeUtil.indexById(read.output().asStruct()).keySet());
        ids.addAll(Filters.fieldIds(read.filter(), read.table()));
        task.deletes().stream()
                .filter(delete -> delete.content() == FileContent.EQUALITY_DELETES)
                .forEach(delete -> ids.addAll(delete.equalityFieldIds()));
        // A field may have been dropped since, so each column is taken from the schema that has most of what is needed.
        List<Schema> schemas = new ArrayList<>(List.of(read.table()));
        schemas.addAll(new TreeMap<>(table().schemas()).descendingMap().values());
        Map<Integer, Types.NestedField> columns = new TreeMap<>();
        for (Schema schema : schemas) {
            for (Types.NestedField column : schema.columns()) {
                if (needed(column, ids) > needed(columns.get(column.fieldId()), ids)) {
                    // Named by its id, as a dropped column may have left its name to another.
                    columns.put(
                            column.fieldId(),
                            Types.NestedField.from(column)
                                    .withName("c" + column.fieldId())
                                    .asOptional()
                                    .build());
                }
            }
        }
        return new Schema(List.copyOf(columns.values()));
    }

    private static long needed(Types.@Nullable NestedField column, Set<Integer> ids) {
        return column == null
                ? 0
                : TypeUtil.indexById(Types.StructType.of(column)).keySet().stream()
                        .filter(ids::contains)
                        .count();
    }

    /** Iceberg's delete filter, on the records that {@link GenericFiles} gives. */
    private static final class Deletes extends DeleteFilter<Record> {
        private final GenericFiles files;

        Deletes(GenericFiles files, Task task, Schema columns) {
            super(task.file().location(), task.deletes(), columns, columns);
            this.files = files;
        }

        @Override
        protected StructLike asStructLike(Record record) {
            return record;
        }

        @Override
        protected InputFile getInputFile(String location) {
            return files.input(location);
        }

        @Override
        protected DeleteLoader newDeleteLoader() {
            return new BaseDeleteLoader(this::loadInputFile) {
                // Iceberg's own way reuses the buffers of binary keys, and fails on dates that became timestamps.
                @Override
                public StructLikeSet loadEqualityDeletes(Iterable<DeleteFile> deletes, Schema projection) {
                    StructLikeSet keys = StructLikeSet.create(projection.asStruct());
                    deletes.forEach(delete -> files.forEach(delete, projection, keys::add));
                    return keys;
                }
            };
        }
    }
}
