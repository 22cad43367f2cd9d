package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.StateWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a savepoint from some of another's operators and some new ones. It keeps the other's metadata version, so the
 * Flink that wrote the one restores the other.
 */
final class SavepointWriter {
    /** Flink matches an operator by its id. Its name and uid are only labels, and may be empty. */
    record Identity(OperatorID id, String name, String uid) {
        static Identity of(String name, String uid) {
            return new Identity(Uids.idOf(uid), name, uid);
        }

        /** The old operator's, under a new uid if one is given. */
        static Identity of(Operator old, @Nullable String uid) {
            return uid == null ? new Identity(old.id(), old.name(), old.uid()) : of(old.name(), uid);
        }
    }

    private final Savepoint input;
    private final StateWriter entries = new StateWriter();
    private final Set<OperatorID> ids = new HashSet<>();
    private final Set<StateBytes.InFile> files = new LinkedHashSet<>();

    SavepointWriter(Savepoint input) {
        this.input = input;
    }

    void keep(Identity identity, Operator operator) throws IOException {
        begin(identity);
        write(entries, operator.body());
        files.addAll(operator.files());
    }

    /** Adds a source whose readers hold nothing. */
    void addSource(Identity source, int maxParallelism, Versioned enumerator) throws IOException {
        var state = new StateWriter();
        state.writeInt(Versioned.COORDINATOR_VERSION);
        state.writeInt(enumerator.version());
        state.writeBlob(enumerator.bytes());
        begin(source, maxParallelism);
        inline(source, state.getCopyOfBuffer());
        entries.writeInt(0);
    }

    /** Adds an operator with one subtask, which has the operator state that {@code filler} writes. */
    void addOperator(Identity operator, int maxParallelism, ThrowingConsumer<OperatorStateStore, Exception> filler)
            throws Exception {
        OperatorStateHandle state = snapshot(filler);
        begin(operator, maxParallelism);
        entries.writeByte(MetadataReader.NONE);
        // One subtask, of index 0, with one handle.
        entries.writeInt(1);
        entries.writeInt(0);
        entries.writeInt(1);
        entries.writeByte(MetadataReader.LISTS);
        Map<String, OperatorStateHandle.StateMetaInfo> lists = state.getStateNameToPartitionOffsets();
        entries.writeList(lists.entrySet(), list -> {
            entries.writeUTF(list.getKey());
            entries.writeByte(List.of(OperatorStateHandle.Mode.values())
                    .indexOf(list.getValue().getDistributionMode()));
            entries.writeInt(list.getValue().getOffsets().length);
            for (long offset : list.getValue().getOffsets()) {
                entries.writeLong(offset);
            }
        });
        inline(operator, state.asBytesIfInMemory().orElseThrow());
        // No raw state, no keyed state of either kind, and no records in flight on either side.
        entries.writeInt(0);
        entries.writeByte(MetadataReader.NONE);
        entries.writeByte(MetadataReader.NONE);
        entries.writeInt(0);
        entries.writeInt(0);
    }

    /** The metadata gets its name last, so a crash leaves nothing that Flink would restore. */
    void writeTo(Path folder) throws IOException {
        FileSystem target = folder.getFileSystem();
        for (StateBytes.InFile file : files) {
            try (InputStream in = input.folder().open(file);
                    OutputStream out =
                            target.create(new Path(folder, file.name()), FileSystem.WriteMode.NO_OVERWRITE)) {
                in.transferTo(out);
            }
        }
        var metadata = new StateWriter();
        write(metadata, input.metadata().head());
        metadata.writeInt(ids.size());
        metadata.write(entries.getSharedBuffer(), 0, entries.length());
        write(metadata, input.metadata().tail());
        var draft = new Path(folder, "." + SavepointFolder.METADATA + ".inprogress");
        try (OutputStream out = target.create(draft, FileSystem.WriteMode.NO_OVERWRITE)) {
            out.write(metadata.getSharedBuffer(), 0, metadata.length());
        }
        if (!target.rename(draft, new Path(folder, SavepointFolder.METADATA))) {
            throw new IOException("Its metadata file could not be renamed into place.");
        }
    }

    private void begin(Identity operator, int maxParallelism) throws IOException {
        begin(operator);
        entries.writeInt(1);
        entries.writeInt(maxParallelism);
    }

    private void begin(Identity operator) throws IOException {
        if (!ids.add(operator.id())) {
            throw new SavepointException(
                    "Two of its operators would have the id %s.".formatted(operator.id()), "Choose another uid.");
        }
        if (Metadata.hasNames(input.metadata().version())) {
            entries.writeUTF(operator.name());
            entries.writeUTF(operator.uid());
        }
        entries.writeLong(operator.id().getLowerPart());
        entries.writeLong(operator.id().getUpperPart());
    }

    private void inline(Identity owner, byte[] bytes) throws IOException {
        entries.writeByte(MetadataReader.INLINE);
        entries.writeUTF("converted-" + owner.id());
        entries.writeBlob(bytes);
    }

    private static OperatorStateHandle snapshot(ThrowingConsumer<OperatorStateStore, Exception> filler)
            throws Exception {
        try (var closer = new CloseableRegistry();
                var backend = new DefaultOperatorStateBackendBuilder(
                                SavepointWriter.class.getClassLoader(), new ExecutionConfig(), false, List.of(), closer)
                        .build()) {
            filler.accept(backend);
            var snapshot = backend.snapshot(
                    0,
                    0,
                    new MemCheckpointStreamFactory(Integer.MAX_VALUE),
                    CheckpointOptions.forCheckpointWithDefaultLocation());
            return Objects.requireNonNull(
                    FutureUtils.runIfNotDoneAndGet(snapshot).getJobManagerOwnedSnapshot());
        }
    }

    private static void write(StateWriter out, ByteBuffer bytes) throws IOException {
        byte[] copy = new byte[bytes.limit()];
        bytes.get(0, copy);
        out.write(copy);
    }
}
