package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.Bucket;
import dev.lakeferry.sink.internal.row.RowEncoder;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.schema.TableSchema;

/**
 * Holds rows back when more buckets are open than the write buffer has pages for. Each bucket with rows needs a page,
 * so past that point nearly every row would push another bucket's few rows out to a file of their own.
 *
 * <p>The buckets are put in groups that do fit, and each group's rows are kept in order in one temporary file.
 */
final class DeferredRows {
    private static final int BLOCK_BYTES = 64 << 10;

    private final class Group {
        private final List<Bucket> buckets = new ArrayList<>();
        private final DataOutputSerializer block = new DataOutputSerializer(BLOCK_BYTES);
        private final File file = disk.createChannel().getPathFile();
        private long rows;

        private void spill() throws IOException {
            try (var out = new FileOutputStream(file, true)) {
                out.write(block.getSharedBuffer(), 0, block.length());
            } catch (IOException e) {
                throw new IOException(
                        "Cannot spill rows to %s: %s. Make room there, or set io.tmp.dirs."
                                .formatted(file, e.getMessage()),
                        e);
            }
            block.clear();
        }
    }

    private final InternalRowSerializer serializer;
    private final RowKeys keys;
    private final IOManager disk;
    private final int groupSize;
    private final Map<Bucket, Group> groupOf = new HashMap<>();
    private final List<Group> groups = new ArrayList<>();

    DeferredRows(TableSchema schema, IOManager disk, int groupSize) {
        this.serializer = new InternalRowSerializer(schema.logicalRowType());
        this.keys = new RowKeys(schema);
        this.disk = disk;
        this.groupSize = groupSize;
    }

    /** The row may be reused once this returns. */
    void add(InternalRow row, int bucket) throws IOException {
        BinaryRow partition = keys.of(row).partition();
        Group group = groupOf.get(new Bucket(partition, bucket));
        if (group == null) {
            if (groupOf.size() % groupSize == 0) {
                groups.add(new Group());
            }
            group = groups.get(groups.size() - 1);
            var added = new Bucket(partition.copy(), bucket);
            group.buckets.add(added);
            groupOf.put(added, group);
        }
        byte[] bytes = serializer.toBinaryRow(row).toBytes();
        group.block.writeInt(bucket);
        group.block.writeInt(bytes.length);
        group.block.write(bytes);
        group.rows++;
        if (group.block.length() >= BLOCK_BYTES) {
            group.spill();
        }
    }

    /** Gives the rows back with their buckets, once. After each group's rows it asks to flush the group's buckets. */
    void drainTo(
            BiConsumerWithException<InternalRow, Integer, Exception> write, ThrowingConsumer<Bucket, Exception> flush)
            throws Exception {
        for (Group group : groups) {
            group.spill();
            try (var in = new DataInputStream(new BufferedInputStream(new FileInputStream(group.file), BLOCK_BYTES))) {
                for (long i = 0; i < group.rows; i++) {
                    int bucket = in.readInt();
                    byte[] bytes = new byte[in.readInt()];
                    in.readFully(bytes);
                    write.accept(RowEncoder.decode(bytes, new BinaryRow(serializer.getArity())), bucket);
                }
            }
            Files.delete(group.file.toPath());
            for (Bucket bucket : group.buckets) {
                flush.accept(bucket);
            }
        }
    }
}
