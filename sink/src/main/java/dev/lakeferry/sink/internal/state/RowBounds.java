package dev.lakeferry.sink.internal.state;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;

/**
 * Checks that every offset in one of Paimon's binary rows points inside the row. Paimon follows them through {@code
 * Unsafe}, so a damaged one would crash the JVM. Covers the types that file metadata is made of.
 */
final class RowBounds {
    private RowBounds() {}

    static void check(byte[] row, RowType type) throws IOException {
        checkRow(ByteBuffer.wrap(row).order(ByteOrder.nativeOrder()), type.getFieldTypes());
    }

    private static void checkRow(ByteBuffer row, List<DataType> fields) throws IOException {
        require(row.limit() >= BinaryRow.calculateFixPartSizeInBytes(fields.size()));
        int slots = BinaryRow.calculateBitSetWidthInBytes(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            checkSlot(row, slots + i * Long.BYTES, fields.get(i), isSet(row, BinaryRow.HEADER_SIZE_IN_BITS + i));
        }
    }

    private static void checkArray(ByteBuffer array, DataType element) throws IOException {
        require(array.limit() >= Integer.BYTES);
        int size = array.getInt(0);
        require(size >= 0 && size <= array.limit());
        int slots = BinaryArray.calculateHeaderInBytes(size);
        require(slots + (long) size * BinaryArray.calculateFixLengthPartSize(element) <= array.limit());
        for (int i = 0; i < size; i++) {
            checkSlot(array, slots + i * Long.BYTES, element, isSet(array, Integer.SIZE + i));
        }
    }

    private static boolean isSet(ByteBuffer bits, int bit) {
        return (bits.get(bit / Byte.SIZE) & (1 << (bit % Byte.SIZE))) != 0;
    }

    private static void checkSlot(ByteBuffer owner, int at, DataType type, boolean isNull) throws IOException {
        boolean text = type.isAnyOf(DataTypeFamily.CHARACTER_STRING, DataTypeFamily.BINARY_STRING);
        if (!text && !(type instanceof RowType) && !(type instanceof ArrayType)) {
            return;
        }
        long slot = owner.getLong(at);
        // Paimon does not look at every null bit, so one counts only where the slot agrees with it.
        if (isNull && slot == 0 && (text || (type.isNullable() && !type.equals(SimpleStats.SCHEMA)))) {
            return;
        }
        if (text && slot < 0) {
            require(((slot >>> 56) & 0x7f) < Long.BYTES);
            return;
        }
        int offset = (int) (slot >> 32);
        int length = (int) slot;
        require(offset > at && length >= 0 && (long) offset + length <= owner.limit());
        ByteBuffer value = owner.slice(offset, length).order(owner.order());
        if (type instanceof RowType row) {
            checkRow(value, row.getFieldTypes());
        } else if (type instanceof ArrayType array) {
            checkArray(value, array.getElementType());
        }
    }

    private static void require(boolean inside) throws IOException {
        if (!inside) {
            throw new IOException(
                    "Cannot restore damaged state: the description of a Paimon file points outside itself. Use another checkpoint or savepoint.");
        }
    }
}
