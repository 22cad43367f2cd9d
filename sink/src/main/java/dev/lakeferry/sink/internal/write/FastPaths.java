package dev.lakeferry.sink.internal.write;

import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.sink.internal.parquet.ColumnarFormat;
import dev.lakeferry.sink.internal.sort.SortBuffers;
import java.lang.reflect.Field;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.io.KeyValueFileWriterFactory;
import org.apache.paimon.memory.HeapMemorySegmentPool;
import org.apache.paimon.memory.MemoryOwner;
import org.apache.paimon.memory.MemoryPoolFactory;
import org.apache.paimon.mergetree.MergeTreeWriter;
import org.apache.paimon.mergetree.compact.MergeTreeCompactManager;
import org.apache.paimon.mergetree.compact.MergeTreeCompactRewriter;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.FileStoreWrite;
import org.jspecify.annotations.Nullable;

/**
 * Fits Paimon's writers with our sort buffer and Parquet encoder. Sequence numbers, merge engines, changelogs, indexes and
 * compaction stay Paimon's.
 *
 * <p>Both parts implement Paimon's public interfaces, but it has no way to be given them, so this class sets private
 * fields. No other class does. {@code FastPathsLimitsTest} fails if a new version of Paimon moves or stops using them.
 */
final class FastPaths extends MemoryPoolFactory {
    private final CoreOptions options;
    private final IOManager disk;
    private final @Nullable FileFormat format;
    private @Nullable SortBuffers buffers;

    private FastPaths(CoreOptions options, IOManager disk) {
        super(new HeapMemorySegmentPool(options.writeBufferSize(), options.pageSize()));
        this.options = options;
        this.disk = disk;
        this.format = ColumnarFormat.of(options);
    }

    /** Call it before the first row. */
    static void fit(FileStoreWrite<?> write, CoreOptions options, IOManager disk) {
        if (write instanceof BaseAppendFileStoreWrite append) {
            fit(append, options);
        } else {
            write.withMemoryPoolFactory(new FastPaths(options, disk));
        }
    }

    static void fit(BaseAppendFileStoreWrite write, CoreOptions options) {
        FileFormat format = ColumnarFormat.of(options);
        try {
            if (format != null) {
                field(BaseAppendFileStoreWrite.class, "fileFormat").set(write, format);
            }
        } catch (ReflectiveOperationException e) {
            throw otherPaimon(e);
        }
    }

    /** A keyed bucket's writer is made when its first row comes, and asks here for its memory. */
    @Override
    public void notifyNewOwner(MemoryOwner writer) {
        try {
            fit((MergeTreeWriter) writer);
        } catch (ReflectiveOperationException e) {
            throw otherPaimon(e);
        }
    }

    private void fit(MergeTreeWriter writer) throws ReflectiveOperationException {
        var files = (KeyValueFileWriterFactory)
                field(MergeTreeWriter.class, "writerFactory").get(writer);
        if (buffers == null) {
            buffers = new SortBuffers(files.keyType(), files.valueType(), options, disk);
        }
        field(MergeTreeWriter.class, "writeBuffer").set(writer, buffers.newBuffer(writer));
        fit(files);
        if (writer.compactManager() instanceof MergeTreeCompactManager compaction
                && field(MergeTreeCompactManager.class, "rewriter").get(compaction)
                        instanceof MergeTreeCompactRewriter rewriter) {
            fit((KeyValueFileWriterFactory)
                    field(MergeTreeCompactRewriter.class, "writerFactory").get(rewriter));
        }
    }

    @SuppressWarnings("unchecked") // The formats that it has looked up so far, by name.
    private void fit(KeyValueFileWriterFactory files) throws ReflectiveOperationException {
        if (format != null) {
            Object context =
                    field(KeyValueFileWriterFactory.class, "formatContext").get(files);
            ((Map<String, FileFormat>)
                            field(context.getClass(), "formatFactory").get(context))
                    .put(format.getFormatIdentifier(), format);
        }
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static Refusal otherPaimon(ReflectiveOperationException cause) {
        return new Refusal(
                "Cannot write with the Paimon on the classpath. Use the version that lakeferry-sink depends on.",
                cause);
    }
}
