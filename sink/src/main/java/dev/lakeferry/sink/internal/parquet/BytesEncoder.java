package dev.lakeferry.sink.internal.parquet;

import dev.lakeferry.common.ColumnarRows;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fileindex.rangebitmap.dictionary.chunked.Chunk;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.jspecify.annotations.Nullable;

/** Encodes a Parquet column of text or bytes. */
final class BytesEncoder extends ColumnEncoder {
    private final boolean text;
    private final ByteStrings values = new ByteStrings();
    private final ByteStrings dictionary = new ByteStrings();

    BytesEncoder(Chunk chunk, DataType type) {
        super(chunk, true);
        this.text = type.is(DataTypeFamily.CHARACTER_STRING);
    }

    static boolean takes(DataType type) {
        return type.isAnyOf(DataTypeRoot.CHAR, DataTypeRoot.VARCHAR, DataTypeRoot.BINARY, DataTypeRoot.VARBINARY);
    }

    @Override
    int stage(InternalRow row, int field) {
        if (text) {
            BinaryString value = row.getString(field);
            return values.set(present, value.getSegments(), value.getOffset(), value.getSizeInBytes());
        }
        byte[] value = row.getBinary(field);
        return values.set(present, value, 0, value.length);
    }

    @Override
    int stage(byte[] rows, int[] starts, int count, int slot) {
        int bytes = 0;
        for (int i = 0; i < count; i++) {
            int at = starts[i] + slot;
            long place = BinaryRows.word(rows, at);
            bytes += values.setByWords(
                    present + i, rows, BinaryRows.offset(starts[i], at, place), BinaryRows.length(place));
        }
        return bytes;
    }

    @Override
    int stage(ColumnarRows.Column column, int[] positions, int count) {
        int bytes = 0;
        for (int i = 0; i < count; i++) {
            long place = column.values()[positions[i]];
            bytes += values.set(present + i, column.text(), ColumnarRows.offset(place), ColumnarRows.length(place));
        }
        return bytes;
    }

    @Override
    BytesInput plain() {
        return values.first(present);
    }

    @Override
    boolean index(int[] indexes, int limit) {
        for (int i = 0; i < present; i++) {
            int hash = values.hash(i);
            int slot = slots.first(hash);
            int entry = slots.entry(slot);
            while (entry >= 0 && values.compare(i, dictionary, entry) != 0) {
                slot = slots.next(slot);
                entry = slots.entry(slot);
            }
            if (entry < 0) {
                entry = slots.add(slot, hash);
                dictionary.set(entry, values, i);
                if (dictionary.bytesOfFirst(entry + 1) > limit) {
                    return false;
                }
            }
            indexes[i] = entry;
        }
        return true;
    }

    @Override
    BytesInput dictionary(int entries) {
        return dictionary.first(entries);
    }

    @Override
    void bound(Statistics<?> statistics, int @Nullable [] indexes) {
        boolean[] seen = new boolean[indexes == null ? 0 : slots.size()];
        int least = 0;
        int greatest = 0;
        for (int i = 1; i < present; i++) {
            if (indexes != null) {
                if (seen[indexes[i]]) {
                    continue;
                }
                seen[indexes[i]] = true;
            }
            if (values.compare(i, values, greatest) > 0) {
                greatest = i;
            } else if (values.compare(i, values, least) < 0) {
                least = i;
            }
        }
        statistics.updateStats(values.copy(least));
        statistics.updateStats(values.copy(greatest));
    }
}
