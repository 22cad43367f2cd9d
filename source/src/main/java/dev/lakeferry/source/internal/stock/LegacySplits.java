package dev.lakeferry.source.internal.stock;

import dev.lakeferry.common.JavaObject;
import dev.lakeferry.common.JavaStream;
import dev.lakeferry.common.StateReader;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.jspecify.annotations.Nullable;

/** Rebuilds the Java-serialised splits that {@code StreamingReaderOperator} queues. Column statistics are left out. */
final class LegacySplits {
    static final String SPLIT_CLASS = "org.apache.iceberg.flink.source.FlinkInputSplit";

    private LegacySplits() {}

    static StockSplit read(byte[] bytes) throws IOException {
        JavaObject split = JavaStream.parse(new StateReader(bytes));
        if (split == null) {
            throw new IOException("A queued split is null.");
        }
        List<StockSplit.Slice> slices = new ArrayList<>();
        boolean filtered = false;
        for (JavaObject task : split.get("task", JavaObject.class).elements("tasks", JavaObject.class)) {
            boolean ranged = task.has("fileScanTask");
            JavaObject whole = ranged ? task.get("fileScanTask", JavaObject.class) : task;
            PartitionSpec spec = PartitionSpecParser.fromJson(
                    SchemaParser.fromJson(whole.get("schemaString", String.class)),
                    whole.get("specString", String.class));
            DataFile file = dataFile(whole.get("file", JavaObject.class), spec);
            List<DeleteFile> deletes = new ArrayList<>();
            for (JavaObject delete : whole.elements("deletes", JavaObject.class)) {
                deletes.add(deleteFile(delete, file, spec));
            }
            long start = ranged ? task.get("offset", Long.class) : 0;
            long length = ranged ? task.get("len", Long.class) : file.fileSizeInBytes();
            slices.add(new StockSplit.Slice(spec, file, start, length, deletes));
            JavaObject filter = whole.get("residuals", JavaObject.class).get("expr", JavaObject.class);
            filtered |= !Boolean.TRUE.equals(filter.find("trueOrFalse", Boolean.class));
        }
        return new StockSplit(slices, 0, filtered);
    }

    private static DataFile dataFile(JavaObject file, PartitionSpec spec) throws IOException {
        return DataFiles.builder(spec)
                .withPath(file.get("filePath", String.class))
                .withFormat(file.get("format", String.class))
                .withPartition(partition(file.get("partitionData", JavaObject.class), spec))
                .withRecordCount(file.get("recordCount", Long.class))
                .withFileSizeInBytes(file.get("fileSizeInBytes", Long.class))
                .withEncryptionKeyMetadata(keyMetadata(file))
                .withFirstRowId(file.find("firstRowId", Long.class))
                .build();
    }

    /** A delete file's own partition served only to match it with the data file, so it takes that file's. */
    private static DeleteFile deleteFile(JavaObject file, DataFile target, PartitionSpec spec) throws IOException {
        FileMetadata.Builder builder = FileMetadata.deleteFileBuilder(spec)
                .withPath(file.get("filePath", String.class))
                .withFormat(file.get("format", String.class))
                .withPartition(target.partition())
                .withRecordCount(file.get("recordCount", Long.class))
                .withFileSizeInBytes(file.get("fileSizeInBytes", Long.class))
                .withEncryptionKeyMetadata(keyMetadata(file))
                .withReferencedDataFile(file.find("referencedDataFile", String.class));
        Long offset = file.find("contentOffset", Long.class);
        if (offset != null) {
            builder.withContentOffset(offset).withContentSizeInBytes(file.get("contentSizeInBytes", Long.class));
        }
        return switch (file.get("content", String.class)) {
            case "POSITION_DELETES" -> builder.ofPositionDeletes().build();
            case "EQUALITY_DELETES" ->
                builder.ofEqualityDeletes(file.elements("equalityIds", Integer.class).stream()
                                .mapToInt(Integer::intValue)
                                .toArray())
                        .build();
            default -> throw new IOException("A queued split has a delete file of an unknown kind.");
        };
    }

    private static @Nullable ByteBuffer keyMetadata(JavaObject file) throws IOException {
        byte[] key = file.find("keyMetadata", byte[].class);
        return key == null ? null : ByteBuffer.wrap(key);
    }

    private static PartitionData partition(JavaObject stored, PartitionSpec spec) throws IOException {
        var partition = new PartitionData(spec.partitionType());
        List<?> values = stored.get("data", List.class);
        for (int i = 0; i < partition.size(); i++) {
            partition.set(i, partitionValue(values.get(i)));
        }
        return partition;
    }

    private static @Nullable Object partitionValue(@Nullable Object stored) throws IOException {
        if (stored instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        }
        if (stored instanceof List<?>) {
            throw new IOException("A queued split has an array as a partition value.");
        }
        if (!(stored instanceof JavaObject object)) {
            return stored;
        }
        return switch (object.className()) {
            case "java.util.UUID" ->
                new UUID(object.get("mostSigBits", Long.class), object.get("leastSigBits", Long.class));
            case "java.math.BigDecimal" -> {
                JavaObject unscaled = object.get("intVal", JavaObject.class);
                yield new BigDecimal(
                        new BigInteger(unscaled.get("signum", Integer.class), unscaled.get("magnitude", byte[].class)),
                        object.get("scale", Integer.class));
            }
            default ->
                throw new IOException("A queued split has a partition value of type " + object.className() + ".");
        };
    }
}
