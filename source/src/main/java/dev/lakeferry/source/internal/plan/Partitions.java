package dev.lakeferry.source.internal.plan;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Turns a file's partition values into a key to match delete files by, and into the constants of its columns. */
@Internal
public final class Partitions {
    private Partitions() {}

    /** A text that two files share exactly if they have one spec and one partition, even across a widened column. */
    public static String key(ContentFile<?> file) {
        var key = new StringBuilder().append(file.specId());
        StructLike partition = file.partition();
        for (int i = 0; i < partition.size(); i++) {
            Object value = partition.get(i, Object.class);
            if (value == null) {
                key.append("/null");
                continue;
            }
            String text = value instanceof ByteBuffer bytes
                    ? HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes))
                    : (value instanceof Float single ? Double.valueOf(single) : value).toString();
            key.append('/').append(text.length()).append(':').append(text);
        }
        return key.toString();
    }

    /** The values that a file's identity partitions give its columns, by field id. */
    public static Map<Integer, @Nullable ByteBuffer> constants(ContentFile<?> file, PartitionSpec spec) {
        Map<Integer, @Nullable ByteBuffer> constants = new TreeMap<>();
        List<PartitionField> fields = spec.fields();
        for (int i = 0; i < fields.size(); i++) {
            PartitionField field = fields.get(i);
            Type type = spec.schema().findType(field.sourceId());
            if (field.transform().isIdentity() && type != null) {
                constants.put(
                        field.sourceId(),
                        Conversions.toByteBuffer(
                                type, promoted(type, file.partition().get(i, Object.class))));
            }
        }
        return constants;
    }

    /** A manifest from before a date column became a timestamp still gives days. */
    private static @Nullable Object promoted(Type type, @Nullable Object value) {
        if (!(value instanceof Integer days)) {
            return value;
        }
        return switch (type.typeId()) {
            case TIMESTAMP -> (Object) TimeUnit.DAYS.toMicros(days);
            case TIMESTAMP_NANO -> (Object) TimeUnit.DAYS.toNanos(days);
            default -> value;
        };
    }

    public static PartitionSpec spec(Table table, int id) {
        return requireNonNull(table.specs().get(id));
    }
}
