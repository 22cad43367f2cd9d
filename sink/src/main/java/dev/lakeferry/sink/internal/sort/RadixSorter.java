package dev.lakeferry.sink.internal.sort;

import java.util.stream.IntStream;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;

/**
 * Sorts the addresses of {@link InMemoryRows}: by radix on the keys' digits, and where those tie, with Paimon's
 * comparator.
 */
final class RadixSorter {
    /** What a sort allocates for each row. */
    static final int BYTES_PER_ROW = 2 * (Long.BYTES + Integer.BYTES);

    private static final int FEW = 48;
    private static final int DEEPEST = 32;
    private static final int RADIX = 1 << Byte.SIZE;

    private final InMemoryRows rows;
    private final RowOrder order;
    private final KeyDigits[] columns;
    private final int[] addresses;
    private final long[] digits;
    private final int[] spareAddresses;
    private final long[] spareDigits;
    private final KeyValue left;
    private final KeyValue right;

    private RadixSorter(InMemoryRows rows, RowOrder order, int[] addresses) {
        this.rows = rows;
        this.order = order;
        this.columns = IntStream.range(0, order.keyType.getFieldCount())
                .mapToObj(i -> KeyDigits.of(order.keyType.getTypeAt(i), i))
                .toArray(KeyDigits[]::new);
        this.addresses = addresses;
        this.digits = new long[addresses.length];
        this.spareAddresses = new int[addresses.length];
        this.spareDigits = new long[addresses.length];
        this.left = order.newRow();
        this.right = order.newRow();
    }

    static void sort(InMemoryRows rows, RowOrder order, int[] addresses) {
        new RadixSorter(rows, order, addresses).byDigit(0, addresses.length, 0, 0);
    }

    private void byDigit(int from, int to, int column, int depth) {
        if (column == columns.length || depth == DEEPEST) {
            byComparator(from, to);
            return;
        }
        KeyDigits source = columns[column];
        var key = (BinaryRow) left.key();
        for (int i = from; i < to; i++) {
            digits[i] = source.digit(rows.key(addresses[i], key), depth);
        }
        if (to - from <= FEW) {
            byInsertion(from, to);
        } else {
            byRadix(from, to);
        }
        for (int start = from, end; start < to; start = end) {
            long digit = digits[start];
            end = start + 1;
            while (end < to && digits[end] == digit) {
                end++;
            }
            if (end - start > 1) {
                switch (source.after(digit)) {
                    case DIGIT -> byDigit(start, end, column, depth + 1);
                    case COLUMN -> byDigit(start, end, column + 1, 0);
                    case COMPARATOR -> byComparator(start, end);
                }
            }
        }
    }

    private void byInsertion(int from, int to) {
        for (int i = from + 1; i < to; i++) {
            long digit = digits[i];
            int address = addresses[i];
            int at = i;
            for (; at > from && Long.compareUnsigned(digits[at - 1], digit) > 0; at--) {
                digits[at] = digits[at - 1];
                addresses[at] = addresses[at - 1];
            }
            digits[at] = digit;
            addresses[at] = address;
        }
    }

    /** From the lowest byte up, skipping the bytes in which no two digits differ. */
    private void byRadix(int from, int to) {
        long differing = 0;
        for (int i = from; i < to; i++) {
            differing |= digits[i] ^ digits[from];
        }
        boolean inSpare = false;
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
            if ((byte) (differing >>> shift) == 0) {
                continue;
            }
            if (inSpare) {
                scatter(spareDigits, spareAddresses, digits, addresses, from, to, shift);
            } else {
                scatter(digits, addresses, spareDigits, spareAddresses, from, to, shift);
            }
            inSpare = !inSpare;
        }
        if (inSpare) {
            System.arraycopy(spareDigits, from, digits, from, to - from);
            System.arraycopy(spareAddresses, from, addresses, from, to - from);
        }
    }

    private static void scatter(
            long[] digits, int[] addresses, long[] toDigits, int[] toAddresses, int from, int to, int shift) {
        int[] next = new int[RADIX];
        for (int i = from; i < to; i++) {
            next[(int) (digits[i] >>> shift) & (RADIX - 1)]++;
        }
        for (int value = 0, start = from; value < RADIX; value++) {
            int count = next[value];
            next[value] = start;
            start += count;
        }
        for (int i = from; i < to; i++) {
            int at = next[(int) (digits[i] >>> shift) & (RADIX - 1)]++;
            toDigits[at] = digits[i];
            toAddresses[at] = addresses[i];
        }
    }

    /** A merge sort, which takes one comparison a row where they are in order already. */
    private void byComparator(int from, int to) {
        if (to - from < 2) {
            return;
        }
        int middle = (from + to) >>> 1;
        byComparator(from, middle);
        byComparator(middle, to);
        if (inOrder(addresses[middle - 1], addresses[middle])) {
            return;
        }
        System.arraycopy(addresses, from, spareAddresses, from, middle - from);
        for (int first = from, second = middle, at = from; first < middle; at++) {
            addresses[at] = second == to || inOrder(spareAddresses[first], addresses[second])
                    ? spareAddresses[first++]
                    : addresses[second++];
        }
    }

    private boolean inOrder(int first, int second) {
        return order.compare(rows.row(first, left), rows.row(second, right)) <= 0;
    }
}
