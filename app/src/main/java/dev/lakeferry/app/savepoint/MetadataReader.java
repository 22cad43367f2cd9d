package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.JavaObject;
import dev.lakeferry.common.JavaStream;
import dev.lakeferry.common.StateReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.jspecify.annotations.Nullable;

/** Parses {@code _metadata}. Flink's own reader Java-deserialises its tail, and allocates any length that it finds. */
final class MetadataReader {
    private static final int MAGIC = 0x4960672d;
    private static final int OLDEST = 3;
    private static final int NEWEST = 6;
    private static final int MAX_PARALLELISM = 1 << 15;
    private static final Pattern FILE_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]*");

    static final int NONE = 0;
    static final int INLINE = 1;
    private static final int ABSOLUTE_FILE = 2;
    private static final int KEY_GROUPS = 3;
    static final int LISTS = 4;
    private static final int RELATIVE_FILE = 6;
    private static final int CANONICAL_KEY_GROUPS = 7;
    private static final int ROCKSDB_FILES = 11;
    private static final int KEY_GROUPS_WITH_ID = 12;

    private final byte[] bytes;
    private final StateReader in;
    private final List<StateBytes.InFile> files = new ArrayList<>();

    private MetadataReader(byte[] bytes) {
        this.bytes = bytes;
        this.in = new StateReader(bytes);
    }

    static Metadata parse(byte[] bytes) throws IOException {
        return new MetadataReader(bytes).metadata();
    }

    private Metadata metadata() throws IOException {
        if (in.readInt() != MAGIC) {
            throw new IOException("Its _metadata file was not written by Flink.");
        }
        int version = in.readInt();
        if (version < OLDEST || version > NEWEST) {
            throw new SavepointException(
                    "Its metadata has version %s: this release reads %s to %s.".formatted(version, OLDEST, NEWEST),
                    "Take the savepoint with Flink 1.20 to 2.2.");
        }
        long checkpointId = in.readLong();
        // The state of checkpoint hooks: each is a mark and a blob.
        in.readList(() -> in.readInt() + in.readBlob().length);
        ByteBuffer head = since(0);
        List<Operator> operators = new ArrayList<>(in.readList(() -> operator(version)));
        operators.sort(Comparator.comparing(operator -> operator.id().toString()));
        int tail = in.getPosition();
        JavaObject properties = version > OLDEST ? JavaStream.parse(in) : null;
        if (checkpointId < 0 || in.available() > 0) {
            throw new IOException("Its _metadata file does not end where its contents do.");
        }
        String kind = properties == null
                ? "Savepoint"
                : properties.get("checkpointType", JavaObject.class).get("name", String.class);
        return new Metadata(version, checkpointId, kind, head, operators, since(tail));
    }

    private Operator operator(int version) throws IOException {
        files.clear();
        String name = Metadata.hasNames(version) ? in.readUTF() : "";
        String uid = Metadata.hasNames(version) ? in.readUTF() : "";
        var id = new OperatorID(in.readLong(), in.readLong());
        int start = in.getPosition();
        int parallelism = in.readInt();
        int maxParallelism = in.readInt();
        StateBytes coordinator = optionalStream();
        int count = in.readInt();
        if (parallelism < 1
                || parallelism > maxParallelism
                || maxParallelism > MAX_PARALLELISM
                || count > parallelism) {
            throw new IOException("Operator %s has %s subtasks at parallelism %s, of at most %s."
                    .formatted(id, count, parallelism, maxParallelism));
        }
        List<ListStates> subtasks = new ArrayList<>();
        boolean opaque = false;
        for (int i = 0; i < count; i++) {
            boolean running = in.readInt() >= 0;
            if (running) {
                opaque |= subtask(subtasks);
            }
        }
        return new Operator(
                id,
                name,
                uid,
                maxParallelism,
                count < 0,
                coordinator,
                subtasks,
                opaque,
                List.copyOf(files),
                since(start));
    }

    /** Adds the subtask's list states, and returns whether it has raw or keyed state. */
    private boolean subtask(List<ListStates> lists) throws IOException {
        if (in.readInt() != 0) {
            lists.add(listStates());
        }
        boolean raw = in.readInt() != 0;
        if (raw) {
            listStates();
        }
        boolean keyed = keyedState();
        boolean rawKeyed = keyedState();
        int inputChannels = in.readInt();
        if (inputChannels != 0 || in.readInt() != 0) {
            throw notSelfContained("records in flight, as an unaligned checkpoint does");
        }
        return raw || keyed || rawKeyed;
    }

    private ListStates listStates() throws IOException {
        int kind = in.readByte();
        if (kind != LISTS) {
            throw notSelfContained("operator state of kind " + kind);
        }
        Map<String, List<Long>> offsets = new HashMap<>();
        in.readList(() -> {
            String name = in.readUTF();
            in.readByte();
            offsets.put(name, in.readList(in::readLong));
            return name;
        });
        return new ListStates(offsets, stream());
    }

    private boolean keyedState() throws IOException {
        int kind = in.readByte();
        switch (kind) {
            case NONE -> {
                return false;
            }
            case KEY_GROUPS, CANONICAL_KEY_GROUPS, KEY_GROUPS_WITH_ID -> {
                in.readInt();
                in.readList(in::readLong);
                stream();
            }
            case ROCKSDB_FILES -> {
                in.readLong();
                in.readUTF();
                in.skipBytesToRead(2 * Integer.BYTES + Long.BYTES);
                stream();
                in.readList(this::namedStream);
                in.readList(this::namedStream);
            }
            default -> throw notSelfContained("keyed state of kind " + kind);
        }
        if (kind == KEY_GROUPS_WITH_ID || kind == ROCKSDB_FILES) {
            in.readUTF();
        }
        return true;
    }

    private StateBytes namedStream() throws IOException {
        in.readUTF();
        return stream();
    }

    private StateBytes stream() throws IOException {
        StateBytes stream = optionalStream();
        if (stream == null) {
            throw new IOException("Some state in it has no bytes.");
        }
        return stream;
    }

    private @Nullable StateBytes optionalStream() throws IOException {
        int kind = in.readByte();
        return switch (kind) {
            case NONE -> null;
            case INLINE -> {
                in.readUTF();
                int length = in.readBlob().length;
                yield new StateBytes.Inline(since(in.getPosition() - length));
            }
            case RELATIVE_FILE -> {
                var file = new StateBytes.InFile(in.readUTF(), in.readLong());
                if (!FILE_NAME.matcher(file.name()).matches()) {
                    throw notSelfContained("state outside its folder");
                }
                files.add(file);
                yield file;
            }
            case ABSOLUTE_FILE -> throw notSelfContained("state outside its folder, as an incremental checkpoint does");
            default -> throw notSelfContained("a stream of kind " + kind);
        };
    }

    private ByteBuffer since(int start) {
        return ByteBuffer.wrap(bytes).slice(start, in.getPosition() - start);
    }

    private static IOException notSelfContained(String what) {
        return new SavepointException("It holds " + what + ".", "Take a savepoint in the canonical format.");
    }
}
