package dev.lakeferry.source.model;

import dev.lakeferry.common.StateReader;
import dev.lakeferry.common.StateWriter;
import dev.lakeferry.source.model.IcebergSplit.Resume;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** The stored form of a split. Each delete file is written once, and tasks name it by number. */
@Internal
public final class SplitSerializer implements SimpleVersionedSerializer<IcebergSplit> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(IcebergSplit split) throws IOException {
        Map<DeleteRef, Integer> numbers = new LinkedHashMap<>();
        var tasks = new StateWriter();
        StateWriter.Element<List<DeleteRef>> deletes = list ->
                tasks.writeList(list, delete -> tasks.writeInt(numbers.computeIfAbsent(delete, d -> numbers.size())));
        tasks.writeList(split.tasks(), task -> {
            tasks.writeText(task.side().name());
            write(tasks, task.file());
            tasks.writeLong(task.start());
            tasks.writeLong(task.length());
            tasks.writeLong(task.endPosition());
            tasks.writeList(task.constants().entrySet(), constant -> {
                tasks.writeInt(constant.getKey());
                tasks.writeNullable(constant.getValue(), value -> tasks.writeBlob(ByteBuffers.toByteArray(value)));
            });
            deletes.write(task.liveUnder());
            tasks.writeNullable(task.deadUnder(), deletes);
        });

        var out = new StateWriter();
        out.writeText(split.splitId());
        out.writeBoolean(split.joined());
        out.writeLong(split.eventTime());
        out.writeInt(split.layout());
        out.writeInt(split.resume().task());
        out.writeLong(split.resume().position());
        out.writeLong(split.resume().skipRows());
        out.writeList(numbers.keySet(), delete -> {
            out.writeText(delete.kind().name());
            write(out, delete.file());
            out.writeLong(delete.offset());
            out.writeLong(delete.length());
            out.writeList(delete.equalityIds(), out::writeInt);
            out.writeText(delete.scope());
        });
        out.write(tasks.getSharedBuffer(), 0, tasks.length());
        return out.getCopyOfBuffer();
    }

    @Override
    public IcebergSplit deserialize(int version, byte[] bytes) throws IOException {
        // The stock source's splits have versions 2 and 3, and hold Iceberg's JSON.
        if (version > VERSION && new String(bytes, StandardCharsets.ISO_8859_1).contains("\"residual-filter\"")) {
            throw new IOException(
                    "Cannot restore a split of the stock source. Convert the savepoint first, with 'lakeferry savepoint convert'.");
        }
        StateReader.checkVersion("Iceberg split", version, VERSION);
        var in = new StateReader(bytes);
        String id = in.readText();
        boolean joined = in.readBoolean();
        long eventTime = in.readLong();
        int layout = in.readInt();
        var resume = new Resume(in.readInt(), in.readLong(), in.readLong());
        List<DeleteRef> all = in.readList(() -> new DeleteRef(
                DeleteRef.Kind.valueOf(in.readText()),
                readFile(in),
                in.readLong(),
                in.readLong(),
                in.readList(in::readInt),
                in.readText()));
        StateReader.Element<List<DeleteRef>> deletes = () -> in.readList(() -> all.get(in.readInt()));
        List<FileTask> tasks = in.readList(() -> new FileTask(
                FileTask.Side.valueOf(in.readText()),
                readFile(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                readConstants(in),
                deletes.read(),
                in.readNullable(deletes)));
        return new IcebergSplit(id, tasks, joined, eventTime, layout, resume);
    }

    private static void write(StateWriter out, StoredFile file) throws IOException {
        out.writeText(file.path());
        out.writeText(file.format().name());
        out.writeLong(file.bytes());
        out.writeLong(file.rows());
        out.writeLong(file.sequence());
    }

    private static StoredFile readFile(StateReader in) throws IOException {
        return new StoredFile(
                in.readText(), FileFormat.valueOf(in.readText()), in.readLong(), in.readLong(), in.readLong());
    }

    private static Map<Integer, @Nullable ByteBuffer> readConstants(StateReader in) throws IOException {
        Map<Integer, @Nullable ByteBuffer> constants = new TreeMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            constants.put(in.readInt(), in.readNullable(() -> ByteBuffer.wrap(in.readBlob())));
        }
        return constants;
    }
}
