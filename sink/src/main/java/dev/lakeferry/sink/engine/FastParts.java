package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.PaimonField;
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
import org.apache.paimon.operation.KeyValueFileStoreWrite;
import org.jspecify.annotations.Nullable;

/**
 * Puts our sort buffer and Parquet encoder into Paimon's writers, once {@link FastPaths} has found that they fit.
 *
 * <p>Both parts implement Paimon's public interfaces, but it has no way to be given them, so this class sets private
 * fields. {@code FastPathsLimitsTest} fails if a new version of Paimon stops using them.
 */
final class FastParts extends MemoryPoolFactory {
    private final CoreOptions options;
    private final IOManager disk;
    private final @Nullable FileFormat format;
    private volatile @Nullable SortBuffers buffers;

    private FastParts(CoreOptions options, IOManager disk) {
        super(new HeapMemorySegmentPool(options.writeBufferSize(), options.pageSize()));
        this.options = options;
        this.disk = disk;
        this.format = ColumnarFormat.of(options);
    }

    static void fit(KeyValueFileStoreWrite write, CoreOptions options, IOManager disk) {
        write.withMemoryPoolFactory(new FastParts(options, disk));
    }

    static void fit(BaseAppendFileStoreWrite write, CoreOptions options) {
        FileFormat format = ColumnarFormat.of(options);
        if (format != null) {
            PaimonField.APPEND_FORMAT.set(write, format);
        }
    }

    /** A keyed bucket's writer is made when its first row comes, and asks here for its memory. */
    @Override
    public void notifyNewOwner(MemoryOwner owner) {
        var writer = (MergeTreeWriter) owner;
        var files = (KeyValueFileWriterFactory) PaimonField.WRITER_FILES.get(writer);
        SortBuffers shared = buffers;
        if (shared == null) {
            shared = new SortBuffers(files.keyType(), files.valueType(), options, disk);
            buffers = shared;
        }
        PaimonField.WRITE_BUFFER.set(writer, shared.newBuffer(writer));
        fit(files);
        if (writer.compactManager() instanceof MergeTreeCompactManager compaction
                && PaimonField.REWRITER.get(compaction) instanceof MergeTreeCompactRewriter rewriter) {
            fit((KeyValueFileWriterFactory) PaimonField.REWRITER_FILES.get(rewriter));
        }
    }

    @Override
    public long bufferPreemptCount() {
        SortBuffers shared = buffers;
        return shared == null ? 0 : shared.preemptions();
    }

    @SuppressWarnings("unchecked") // The formats that it has looked up so far, by name.
    private void fit(KeyValueFileWriterFactory files) {
        if (format != null) {
            ((Map<String, FileFormat>) PaimonField.FORMATS.get(PaimonField.FORMAT_CONTEXT.get(files)))
                    .put(format.getFormatIdentifier(), format);
        }
    }
}
