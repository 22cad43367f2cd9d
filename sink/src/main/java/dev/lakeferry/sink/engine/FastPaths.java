package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.PaimonFields;
import dev.lakeferry.sink.internal.parquet.ColumnarFormat;
import dev.lakeferry.sink.internal.sort.SortBuffers;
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
 * fields. {@code FastPathsLimitsTest} fails if a new version of Paimon moves or stops using them.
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
        if (format != null) {
            PaimonFields.set(BaseAppendFileStoreWrite.class, "fileFormat", write, format);
        }
    }

    /** A keyed bucket's writer is made when its first row comes, and asks here for its memory. */
    @Override
    public void notifyNewOwner(MemoryOwner owner) {
        var writer = (MergeTreeWriter) owner;
        var files = (KeyValueFileWriterFactory) PaimonFields.get(MergeTreeWriter.class, "writerFactory", writer);
        if (buffers == null) {
            buffers = new SortBuffers(files.keyType(), files.valueType(), options, disk);
        }
        PaimonFields.set(MergeTreeWriter.class, "writeBuffer", writer, buffers.newBuffer(writer));
        fit(files);
        if (writer.compactManager() instanceof MergeTreeCompactManager compaction
                && PaimonFields.get(MergeTreeCompactManager.class, "rewriter", compaction)
                        instanceof MergeTreeCompactRewriter rewriter) {
            fit((KeyValueFileWriterFactory)
                    PaimonFields.get(MergeTreeCompactRewriter.class, "writerFactory", rewriter));
        }
    }

    @SuppressWarnings("unchecked") // The formats that it has looked up so far, by name.
    private void fit(KeyValueFileWriterFactory files) {
        if (format != null) {
            Object context = PaimonFields.get(KeyValueFileWriterFactory.class, "formatContext", files);
            ((Map<String, FileFormat>) PaimonFields.get(context.getClass(), "formatFactory", context))
                    .put(format.getFormatIdentifier(), format);
        }
    }
}
