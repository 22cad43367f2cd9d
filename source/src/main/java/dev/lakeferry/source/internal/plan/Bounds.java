package dev.lakeferry.source.internal.plan;

import java.nio.ByteBuffer;
import java.util.Comparator;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Compares the bounds that manifests store. */
final class Bounds {
    private Bounds() {}

    /** Whether all writers order this type alike. They differ on NaN, signed zero and uuid. */
    static boolean ordered(Type type) {
        return switch (type.typeId()) {
            case INTEGER, LONG, DATE, STRING, DECIMAL -> true;
            default -> false;
        };
    }

    /** Whether both are known and the first is less. */
    static boolean below(Type type, @Nullable ByteBuffer first, @Nullable ByteBuffer second) {
        if (first == null || second == null) {
            return false;
        }
        Comparator<Object> order = Comparators.forType(type.asPrimitiveType());
        return order.compare(Conversions.fromByteBuffer(type, first), Conversions.fromByteBuffer(type, second)) < 0;
    }
}
