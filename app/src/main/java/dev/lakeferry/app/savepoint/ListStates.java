package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.StateReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.zip.CRC32C;
import org.xerial.snappy.Snappy;

/**
 * One subtask's operator state: a stream, and where in it each element of each named list starts. The stream's header
 * names serializer classes and is passed over: an element is the bytes up to the next one.
 */
record ListStates(Map<String, List<Long>> offsets, StateBytes stream) {
    private static final int COMPRESSIBLE_VERSION = 6;
    private static final int COMPRESSED_FRAME = 0;
    private static final int PLAIN_FRAME = 1;
    private static final int MAX_FRAME = 64 * 1024;

    List<byte[]> elements(String name, SavepointFolder folder) throws IOException {
        List<Long> starts = offsets.getOrDefault(name, List.of());
        if (starts.isEmpty()) {
            return List.of();
        }
        byte[] bytes = folder.read(stream);
        var header = new StateReader(bytes);
        int version = header.readInt();
        if (version < 1 || version > COMPRESSIBLE_VERSION) {
            throw new IOException("Its operator state has version %s: this release reads 1 to %s."
                    .formatted(version, COMPRESSIBLE_VERSION));
        }
        boolean compressed = version == COMPRESSIBLE_VERSION && header.readBoolean();
        NavigableSet<Long> bounds = new TreeSet<>();
        offsets.values().forEach(bounds::addAll);
        if (bounds.first() < 0 || bounds.last() >= bytes.length || new TreeSet<>(starts).size() < starts.size()) {
            throw new IOException("The offsets of the state '%s' do not fit its bytes.".formatted(name));
        }
        List<byte[]> elements = new ArrayList<>();
        for (long start : starts) {
            long end = Objects.requireNonNullElse(bounds.higher(start), (long) bytes.length);
            byte[] element = Arrays.copyOfRange(bytes, (int) start, (int) end);
            elements.add(compressed ? decompress(element, folder) : element);
        }
        return elements;
    }

    /** Snappy's own stream would allocate whatever size a frame claims. */
    private static byte[] decompress(byte[] frames, SavepointFolder folder) throws IOException {
        var in = new StateReader(frames);
        var out = new ByteArrayOutputStream();
        while (in.available() > 0) {
            int head = Integer.reverseBytes(in.readInt());
            int kind = head & 0xff;
            int length = (head >>> 8) - Integer.BYTES;
            int checksum = Integer.reverseBytes(in.readInt());
            requireIntact((kind == COMPRESSED_FRAME || kind == PLAIN_FRAME) && length > 0 && length <= MAX_FRAME);
            byte[] data = new byte[length];
            in.readFully(data);
            if (kind == COMPRESSED_FRAME) {
                int size = Snappy.uncompressedLength(data);
                requireIntact(size >= 0 && size <= MAX_FRAME);
                folder.charge(size);
                data = Snappy.uncompress(data);
            }
            var crc = new CRC32C();
            crc.update(data);
            requireIntact(Integer.rotateRight((int) crc.getValue(), 15) + 0xa282ead8 == checksum);
            out.write(data);
        }
        return out.toByteArray();
    }

    private static void requireIntact(boolean intact) throws IOException {
        if (!intact) {
            throw new IOException("A block of compressed state is damaged.");
        }
    }
}
