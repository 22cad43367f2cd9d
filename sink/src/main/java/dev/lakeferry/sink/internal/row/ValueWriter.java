package dev.lakeferry.sink.internal.row;

import org.apache.paimon.data.BinaryWriter;

/** Writes one value, in Flink's internal form and not null, into a Paimon row or array. */
@FunctionalInterface
interface ValueWriter {
    void write(BinaryWriter out, int position, Object value);
}
