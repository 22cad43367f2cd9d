package dev.lakeferry.source.internal.rows;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.format.DeletionVectors;
import dev.lakeferry.source.internal.format.FileReaders;
import dev.lakeferry.source.internal.format.FileRows;
import dev.lakeferry.source.internal.format.FileSlice;
import dev.lakeferry.source.internal.format.Projection;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.internal.format.RowPositions;
import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Opens the data and delete files of one table with its name mapping and partition values, for every class that reads
 * rows.
 */
@Internal
public final class TableFiles {
    private final Table table;
    private final @Nullable NameMapping mapping;
    private final BooleanSupplier cancelled;
    private final ExecutorService readAhead = ReadAhead.newThreads();
    private boolean unmapped;
    private final DeletionVectors vectors = new DeletionVectors();

    /** Takes a row that is valid only during the call, and its position in its file. */
    @FunctionalInterface
    public interface RowAction {
        void accept(RowData row, int position) throws IOException;
    }

    /** @param cancelled once it holds, a pass over a file ends in a {@link CancellationException} */
    public TableFiles(Table table, BooleanSupplier cancelled) {
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        this.table = table;
        this.mapping = json == null ? null : NameMappingParser.fromJson(json);
        this.cancelled = cancelled;
    }

    /** Whether a file that was opened had no field ids, and no name mapping to give it any. */
    public boolean sawUnmappedFile() {
        return unmapped;
    }

    public Table table() {
        return table;
    }

    /** The file, for one read. */
    public SourceFile input(StoredFile file) {
        return new SourceFile(table.name(), table.io(), file);
    }

    /** The same, for a read that is soon to come. */
    SourceFile fetch(StoredFile file) {
        return input(file).fetchOn(readAhead);
    }

    PositionDeleteIndex vector(DeleteRef vector, StoredFile dataFile) throws IOException {
        return vectors.read(input(vector.file()), vector.offset(), vector.length(), dataFile.path());
    }

    FileRows open(
            SourceFile file, FileTask task, Schema schema, TimeMapping time, Expression pruning, RoaringBitmap wanted)
            throws IOException {
        Map<Integer, @Nullable Object> constants = new HashMap<>();
        task.constants().forEach((id, bytes) -> {
            Type type = schema.findType(id);
            if (type != null) {
                constants.put(id, partitionValue(type, bytes));
            }
        });
        return FileReaders.open(
                new FileSlice(file, task.start(), task.length(), constants),
                new Projection(TableColumnNames.of(schema, table), mapping, time, pruning, () -> unmapped = true),
                wanted.getLongCardinality() == task.file().rows() ? RowPositions.ALL : new BitmapPositions(wanted));
    }

    /** Iceberg would take the days of a date that has since become a timestamp for its microseconds. */
    private static @Nullable Object partitionValue(Type type, @Nullable ByteBuffer bytes) {
        boolean timestamp = type.typeId() == Type.TypeID.TIMESTAMP || type.typeId() == Type.TypeID.TIMESTAMP_NANO;
        return timestamp && bytes != null && bytes.remaining() == Integer.BYTES
                ? DateTimeUtil.dateFromDays(Conversions.fromByteBuffer(Types.DateType.get(), bytes))
                : Conversions.fromByteBuffer(type, bytes);
    }

    public void forEach(FileTask task, Schema schema, TimeMapping time, RoaringBitmap wanted, RowAction action)
            throws IOException {
        if (!wanted.isEmpty()) {
            forEach(open(input(task.file()), task, schema, time, Expressions.alwaysTrue(), wanted), action);
        }
    }

    /** Every row of a delete file. */
    void forEach(StoredFile file, Schema schema, RowAction action) throws IOException {
        forEach(input(file), schema, action);
    }

    /** Every row of a delete file. */
    void forEach(SourceFile input, Schema schema, RowAction action) throws IOException {
        StoredFile file = input.listed();
        var task = FileTask.whole(FileTask.Side.LOADED, file, Map.of(), List.of(), null);
        RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, file.rows());
        // Opened even if it is listed as empty, since opening is what checks the count. Hive leaves files with no
        // bytes.
        if (file.rows() > 0 || file.bytes() > 0) {
            forEach(open(input, task, schema, TimeMapping.MICROS, Expressions.alwaysTrue(), all), action);
        }
    }

    void forEach(FileRows opened, RowAction action) throws IOException {
        try (FileRows rows = opened) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int i = 0; i < batch.size(); i++) {
                    action.accept(batch.row(i), Math.toIntExact(batch.position(i)));
                }
                batch.recycle();
                if (cancelled.getAsBoolean()) {
                    throw new CancellationException();
                }
            }
        }
    }

    /** The columns that an equality delete compares. They may have been dropped since, so older schemas count too. */
    Schema equalityColumns(List<Integer> ids) {
        return TableColumnNames.newestFirst(table)
                .filter(schema -> ids.stream().allMatch(id -> schema.findField(id) != null))
                .findFirst()
                .map(schema -> TypeUtil.select(schema, Set.copyOf(ids)))
                .orElseThrow(() -> new Refusal(
                        "Cannot apply an equality delete of %s: none of its schemas has the columns with ids %s. Compact the table with an engine that can read it."
                                .formatted(table.name(), ids)));
    }

    private record BitmapPositions(RoaringBitmap bitmap) implements RowPositions {
        @Override
        public boolean contains(long position) {
            return position <= Integer.MAX_VALUE && bitmap.contains((int) position);
        }

        @Override
        public boolean containsAll(long from, long to) {
            return from >= to || (to <= Integer.MAX_VALUE && bitmap.contains(from, to));
        }

        @Override
        public boolean containsAny(long from, long to) {
            long next = from > Integer.MAX_VALUE ? -1 : bitmap.nextValue((int) from);
            return next >= 0 && next < to;
        }

        @Override
        public int offsets(long from, long to, int[] into) {
            PeekableIntIterator positions = bitmap.getIntIterator();
            positions.advanceIfNeeded(Math.toIntExact(from));
            int size = 0;
            while (positions.hasNext() && positions.peekNext() < to) {
                into[size++] = (int) (positions.next() - from);
            }
            return size;
        }
    }
}
