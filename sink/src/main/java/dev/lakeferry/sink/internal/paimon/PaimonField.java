package dev.lakeferry.sink.internal.paimon;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.io.KeyValueFileWriterFactory;
import org.apache.paimon.mergetree.MergeTreeWriter;
import org.apache.paimon.mergetree.WriteBuffer;
import org.apache.paimon.mergetree.compact.CompactRewriter;
import org.apache.paimon.mergetree.compact.MergeTreeCompactManager;
import org.apache.paimon.mergetree.compact.MergeTreeCompactRewriter;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.FileStoreCommit;
import org.apache.paimon.operation.FileStoreCommitImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.jspecify.annotations.Nullable;

/**
 * Every private field of Paimon that the sink reaches. Each is looked up once, and {@link PaimonRelease} says what
 * follows if one is missing or has another type.
 */
@Internal
@SuppressWarnings("ImmutableEnumChecker") // The field is made accessible once, in the constructor.
public enum PaimonField {
    APPEND_FORMAT(Use.SPEED, () -> BaseAppendFileStoreWrite.class, "fileFormat", () -> FileFormat.class),
    WRITE_BUFFER(Use.SPEED, () -> MergeTreeWriter.class, "writeBuffer", () -> WriteBuffer.class),
    WRITER_FILES(Use.SPEED, () -> MergeTreeWriter.class, "writerFactory", () -> KeyValueFileWriterFactory.class),
    REWRITER(Use.SPEED, () -> MergeTreeCompactManager.class, "rewriter", () -> CompactRewriter.class),
    REWRITER_FILES(
            Use.SPEED, () -> MergeTreeCompactRewriter.class, "writerFactory", () -> KeyValueFileWriterFactory.class),
    FORMAT_CONTEXT(Use.SPEED, () -> KeyValueFileWriterFactory.class, "formatContext", () -> Object.class),
    FORMATS(Use.SPEED, () -> requireNonNull(FORMAT_CONTEXT.field).getType(), "formatFactory", () -> Map.class),
    ASSIGNED_PARTITIONS(Use.SAFETY, () -> HashBucketAssigner.class, "partitionIndex", () -> Map.class),
    STORE_COMMIT(Use.SAFETY, () -> TableCommitImpl.class, "commit", () -> FileStoreCommit.class),
    PRE_COMMIT_CALLBACKS(Use.SAFETY, () -> FileStoreCommitImpl.class, "commitPreCallbacks", () -> List.class);

    /** What the sink wants of a field. */
    enum Use {
        /** It can do without. */
        SPEED,
        /** Without it, another job's commit could make rows wrong. */
        SAFETY
    }

    private final Use use;
    private final String fieldName;
    private final @Nullable Field field;

    PaimonField(Use use, Supplier<Class<?>> owner, String name, Supplier<Class<?>> type) {
        this.use = use;
        this.fieldName = name;
        this.field = find(owner, name, type);
    }

    public Object get(Object instance) {
        try {
            return requireNonNull(field, fieldName).get(instance);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    public void set(Object instance, Object value) {
        try {
            requireNonNull(field, fieldName).set(instance, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The first field of this use that does not fit. */
    static Optional<String> missing(Use use) {
        return Stream.of(values())
                .filter(wanted -> wanted.use == use && wanted.field == null)
                .map(wanted -> "the field " + wanted.fieldName)
                .findFirst();
    }

    private static @Nullable Field find(Supplier<Class<?>> owner, String name, Supplier<Class<?>> type) {
        try {
            Field field = owner.get().getDeclaredField(name);
            field.setAccessible(true);
            return type.get() == Object.class || type.get() == field.getType() ? field : null;
        } catch (NoSuchFieldException | RuntimeException | LinkageError e) {
            return null;
        }
    }
}
