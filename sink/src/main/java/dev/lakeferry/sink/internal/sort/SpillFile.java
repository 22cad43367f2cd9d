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
import org.apache.paimon.compression.BlockCompressor;
import org.apache.paimon.compression.BlockDecompressor;
import org.jspecify.annotations.Nullable;

/**
 * A {@link SortedRun} that a full {@link SortBuffer} wrote to local disk. Each block is preceded by its plain size and
 * its stored size.
 */
record SpillFile(
        File file, int blocks, long bytes, @Nullable BlockCompressionFactory codec) {

    static SpillFile write(SortedRun run, File file, @Nullable BlockCompressionFactory codec) throws IOException {
        BlockCompressor compressor = codec == null ? null : codec.getCompressor();
        byte[] packed = {};
        int blocks = 0;
        try (var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file)))) {
            for (SortedRun.Block block = run.next(); block != null; block = run.next(), blocks++) {
                byte[] stored = block.bytes();
                int size = block.size();
                if (compressor != null) {
                    if (packed.length < compressor.getMaxCompressedSize(size)) {
                        packed = new byte[compressor.getMaxCompressedSize(stored.length)];
                    }
                    size = compressor.compress(stored, 0, size, packed, 0);
                    stored = packed;
                }
                out.writeInt(block.size());
                out.writeInt(size);
                out.write(stored, 0, size);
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
                in.readFully(stored);
                if (decompressor == null) {
                    return new Block(stored, size);
                }
                byte[] block = new byte[size];
                decompressor.decompress(stored, 0, stored.length, block, 0);
                return new Block(block, size);
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }
}
