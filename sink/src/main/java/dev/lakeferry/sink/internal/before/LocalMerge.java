package dev.lakeferry.sink.internal.before;

import dev.lakeferry.sink.engine.RowRouter;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.KeyValue;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.codegen.Projection;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.memory.HeapMemorySegmentPool;
import org.apache.paimon.mergetree.SortBufferWriteBuffer;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.mergetree.localmerge.HashMapLocalMerger;
import org.apache.paimon.mergetree.localmerge.LocalMerger;
import org.apache.paimon.mergetree.localmerge.SortBufferLocalMerger;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.table.sink.RowKindGenerator;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.KeyComparatorSupplier;
import org.apache.paimon.utils.RowKindFilter;
import org.apache.paimon.utils.UserDefinedSeqComparator;
import org.jspecify.annotations.Nullable;

/**
 * Merges the rows of each key before the shuffle, with the table's own merge engine, in a buffer of {@code
 * local-merge-buffer-size}. That spares the writer of a hot key most of its rows. Not thread-safe.
 */
@Internal
public final class LocalMerge {
    /** Paimon's buffers do not start with less. */
    public static final long FEWEST_PAGES = 3;

    /** Paimon's hash table takes 1 MB before it holds a row. */
    private static final long LEAST_FOR_HASHING = 2 << 20;

    private final Consumer<BinaryRow> out;
    private final Projection key;
    private final LocalMerger buffer;
    private final InternalRowSerializer serializer;
    private final boolean mergesRetractions;
    private final @Nullable DefaultValueRow defaults;
    private final @Nullable RowKindGenerator kinds;
    private final @Nullable RowKindFilter wanted;

    /** A row that {@code out} gets is valid until it returns. */
    public LocalMerge(TableSchema schema, Consumer<BinaryRow> out) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        // A delete has nulls where the columns allow none.
        var type = new RowType(schema.fields().stream()
                .map(field -> field.newType(field.type().nullable()))
                .toList());
        // With no index to follow a key, its rows in two partitions are two rows.
        List<String> columns = RowRouter.mode(schema) == BucketMode.KEY_DYNAMIC
                ? schema.primaryKeys()
                : Stream.concat(schema.primaryKeys().stream(), schema.partitionKeys().stream())
                        .distinct()
                        .toList();
        this.out = out;
        this.key = CodeGenUtils.newProjection(type, columns);
        this.buffer = buffer(schema, type, columns);
        this.serializer = new InternalRowSerializer(type);
        this.mergesRetractions = options.mergeEngine() == MergeEngine.DEDUPLICATE;
        this.defaults = DefaultValueRow.create(schema.logicalRowType());
        this.kinds = RowKindGenerator.create(schema, options);
        this.wanted = RowKindFilter.of(options);
    }

    /** Where a key stays in its first partition, merging could put a later one in that place. */
    public static boolean isOn(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        return options.localMergeEnabled()
                && !schema.primaryKeys().isEmpty()
                && (RowRouter.mode(schema) != BucketMode.KEY_DYNAMIC
                        || Set.of(MergeEngine.DEDUPLICATE, MergeEngine.FIRST_ROW)
                                .contains(options.mergeEngine()));
    }

    /** The row may be reused once this returns. */
    public void add(BinaryRow row) throws IOException {
        RowKind kind = RowKindGenerator.getRowKind(kinds, row);
        if (wanted != null && !wanted.test(kind)) {
            return;
        }
        // Only the latest row counts in a table that deduplicates. In any other, a retraction must reach the stored
        // row.
        boolean mergeable = mergesRetractions || kind.isAdd();
        if (mergeable && put(kind, row)) {
            return;
        }
        flush();
        if (!mergeable || !put(kind, row)) {
            row.setRowKind(kind);
            out.accept(row);
        }
    }

    public boolean isEmpty() {
        return buffer.isEmpty();
    }

    public void flush() throws IOException {
        if (!buffer.isEmpty()) {
            buffer.forEach(merged -> {
                BinaryRow row = serializer.toBinaryRow(merged);
                out.accept(row.getSegments().length == 1 ? row : row.copy());
            });
            buffer.clear();
        }
    }

    private boolean put(RowKind kind, BinaryRow row) throws IOException {
        // The sort buffer keeps the kind apart from the value.
        row.setRowKind(RowKind.INSERT);
        InternalRow value = defaults == null ? row : defaults.replaceRow(row);
        return buffer.put(kind, key.apply(value), value);
    }

    /** Paimon's hash table merges in place, so it serves only values of a fixed length. */
    private static LocalMerger buffer(TableSchema schema, RowType type, List<String> key) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        MergeFunction<KeyValue> merge =
                PrimaryKeyTableUtils.createMergeFunctionFactory(schema).create();
        var memory = new HeapMemorySegmentPool(
                Math.max(options.localMergeBufferSize(), FEWEST_PAGES * options.pageSize()), options.pageSize());
        var sequence = UserDefinedSeqComparator.create(type, options);
        if (options.localMergeBufferSize() >= LEAST_FOR_HASHING
                && type.getFields().stream()
                        .allMatch(field -> key.contains(field.name()) || BinaryRow.isInFixedLengthPart(field.type()))) {
            return new HashMapLocalMerger(type, key, memory, merge, sequence);
        }
        RowType keyType = PrimaryKeyTableUtils.addKeyNamePrefix(type.project(key));
        var sorted = new SortBufferWriteBuffer(
                keyType,
                type,
                sequence,
                memory,
                false,
                MemorySize.MAX_VALUE,
                options.localSortMaxNumFileHandles(),
                options.spillCompressOptions(),
                null);
        return new SortBufferLocalMerger(sorted, new KeyComparatorSupplier(keyType).get(), merge);
    }
}
