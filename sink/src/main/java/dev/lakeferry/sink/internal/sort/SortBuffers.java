package dev.lakeferry.sink.internal.sort;

import dev.lakeferry.common.Refusal;
import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.compression.BlockCompressionFactory;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.memory.MemoryOwner;
import org.apache.paimon.mergetree.WriteBuffer;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Makes the {@link SortBuffer} of each of a writer's buckets. When the memory that they share is full, it empties the
 * fullest of them.
 */
@Internal
public final class SortBuffers {
    private static final int FEWEST_PAGES = 3;

    final RowOrder order;
    final SortMemory memory;
    final InternalRowSerializer keys;
    final InternalRowSerializer values;
    /** Those that hold rows in memory. */
    final Set<SortBuffer> holding = new LinkedHashSet<>();

    private final CoreOptions options;
    private final IOManager disk;
    private final AtomicLong preemptions = new AtomicLong();
    private final @Nullable BlockCompressionFactory codec;

    public SortBuffers(RowType keyType, RowType valueType, CoreOptions options, IOManager disk) {
        if (options.writeBufferSize() < (long) FEWEST_PAGES * options.pageSize()) {
            throw new Refusal(
                    "Cannot write with a write-buffer-size of %s bytes, which is less than %s pages. Give it a unit, as in 256mb."
                            .formatted(options.writeBufferSize(), FEWEST_PAGES));
        }
        this.codec = BlockCompressionFactory.create(options.spillCompressOptions());
        this.order = new RowOrder(keyType, valueType, options);
        this.memory = new SortMemory(options.writeBufferSize());
        this.keys = new InternalRowSerializer(keyType);
        this.values = new InternalRowSerializer(valueType);
        this.options = options;
        this.disk = disk;
    }

    /** The buffer of one bucket's writer, which is asked to write a file of it when it cannot spill. */
    public WriteBuffer newBuffer(MemoryOwner writer) {
        return new SortBuffer(this, writer);
    }

    /** How often a bucket has had to give up its memory. Any thread may ask. */
    public long preemptions() {
        return preemptions.get();
    }

    SortBuffer fullest() {
        preemptions.incrementAndGet();
        return Collections.max(holding, Comparator.comparingLong(SortBuffer::memoryOccupancy));
    }

    /** Whether a bucket with these spill files may make another. */
    boolean maySpill(List<SpillFile> files) {
        return options.writeBufferSpillable()
                && files.size() < options.localSortMaxNumFileHandles()
                && files.stream().mapToLong(SpillFile::bytes).sum()
                        < options.writeBufferSpillDiskSize().getBytes();
    }

    SpillFile spill(SortedRun run) throws IOException {
        File file = disk.createChannel().getPathFile();
        try {
            return SpillFile.write(run, file, codec);
        } catch (IOException e) {
            throw new IOException(
                    "Cannot spill rows to %s: %s. Make room there, or set io.tmp.dirs.".formatted(file, e.getMessage()),
                    e);
        }
    }
}
