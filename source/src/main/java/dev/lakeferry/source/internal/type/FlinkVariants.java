package dev.lakeferry.source.internal.type;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;

/**
 * Variants, which both projects hold in the same binary encoding. This class names types that Flink has only since
 * 2.1, so it must be reached only for a variant column, and its signatures must not name them.
 */
@Internal
public final class FlinkVariants {
    private static final int FLINK_LIMIT = 16 << 20;

    private FlinkVariants() {}

    public static LogicalType type() {
        return new VariantType();
    }

    public static Object toFlink(Variant variant, String column) {
        int size = Math.max(variant.value().sizeInBytes(), variant.metadata().sizeInBytes());
        if (size > FLINK_LIMIT) {
            throw new ColumnException(column, "a variant of %s bytes is over Flink's limit of 16 MiB".formatted(size));
        }
        byte[] value = new byte[variant.value().sizeInBytes()];
        byte[] metadata = new byte[variant.metadata().sizeInBytes()];
        variant.value().writeTo(littleEndian(value), 0);
        variant.metadata().writeTo(littleEndian(metadata), 0);
        return new BinaryVariant(value, metadata);
    }

    /** A copy of one of Flink's variants. */
    public static Variant toIceberg(Object flinkVariant) {
        var variant = (BinaryVariant) flinkVariant;
        var metadata = VariantMetadata.from(littleEndian(variant.getMetadata().clone()));
        return Variant.of(
                metadata,
                VariantValue.from(metadata, littleEndian(variant.getValue().clone())));
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
