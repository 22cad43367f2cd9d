package dev.lakeferry.sink.internal.sort;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import org.apache.paimon.compression.BlockCompressionFactory;
import org.apache.paimon.compression.BlockCompressionType;
import org.apache.paimon.compression.BlockCompressor;
import org.apache.paimon.compression.BlockDecompressor;
import org.jspecify.annotations.Nullable;

/**
 * A {@link SortedRun} that a full {@link SortBuffer} wrote to local disk. Each block is preceded by its plain size, its
 * stored size, and whether {@link WordPacker} stood in for the codec.
 */
record SpillFile(
        File file, int blocks, long bytes, @Nullable BlockCompressionFactory codec) {
    private static final double WORTH_PACKING = 0.75;

    static SpillFile write(SortedRun run, File file, @Nullable BlockCompressionFactory codec) throws IOException {
        BlockCompressor compressor = codec == null ? null : codec.getCompressor();
        boolean packs = codec != null && codec.getCompressionType() == BlockCompressionType.LZ4;
        byte[] packed = {};
        int blocks = 0;
        try (var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file)))) {
            for (SortedRun.Block block = run.next(); block != null; block = run.next(), blocks++) {
                int size = block.size();
                if (compressor != null) {
                    int most = Math.max(compressor.getMaxCompressedSize(size), WordPacker.bound(size));
                    packed = packed.length < most ? new byte[most] : packed;
                    size = packs ? WordPacker.pack(block.bytes(), size, packed) : size;
                    // Rows that are mostly text are worth the codec's time.
                    packs &= size < block.size() * WORTH_PACKING;
                    size = packs ? size : compressor.compress(block.bytes(), 0, block.size(), packed, 0);
                }
                out.writeInt(block.size());
                out.writeInt(size);
                out.writeBoolean(packs);
                out.write(compressor == null ? block.bytes() : packed, 0, size);
            }
        }
        return new SpillFile(file, blocks, file.length(), codec);
    }

    SortedRun open() throws IOException {
        BlockDecompressor decompressor = codec == null ? null : codec.getDecompressor();
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(file)));
        return new SortedRun() {
            private int left = blocks;

            @Override
            public @Nullable Block next() throws IOException {
                if (left == 0) {
                    return null;
                }
                left--;
                int size = in.readInt();
                byte[] stored = new byte[in.readInt()];
                boolean packed = in.readBoolean();
                in.readFully(stored);
                if (decompressor == null) {
                    return new Block(stored, size);
                }
                byte[] block = new byte[size];
                if (packed) {
                    WordPacker.unpack(stored, block);
                } else {
                    decompressor.decompress(stored, 0, stored.length, block, 0);
                }
                return new Block(block, size);
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }
}
