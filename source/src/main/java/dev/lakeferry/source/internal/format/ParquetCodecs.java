package dev.lakeferry.source.internal.format;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.BadConfigurationException;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/**
 * Decompresses one file's pages, each into a new array that values may keep pointing into. The usual codecs take one
 * call a page; the others go through Hadoop's streams.
 */
final class ParquetCodecs implements CompressionCodecFactory {
    private final CodecFactory hadoop = new CodecFactory(new PlainParquetConfiguration(), 0);
    private @Nullable ZstdDecompressCtx zstd;
    private @Nullable ZstdCompressCtx compressor;

    @Override
    public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
        return new BytesInputDecompressor() {
            @Override
            public BytesInput decompress(BytesInput compressed, int size) throws IOException {
                return BytesInput.from(inflate(codec, compressed, size));
            }

            @Override
            public void decompress(ByteBuffer input, int inputSize, ByteBuffer output, int size) throws IOException {
                hadoop.getDecompressor(codec).decompress(input, inputSize, output, size);
            }

            @Override
            public void release() {}
        };
    }

    @Override
    public BytesInputCompressor getCompressor(CompressionCodecName codec) {
        return hadoop.getCompressor(codec);
    }

    byte[] inflate(CompressionCodecName codec, BytesInput compressed, int size) throws IOException {
        if (codec == CompressionCodecName.UNCOMPRESSED) {
            return copyOf(compressed);
        }
        byte[] page = new byte[size];
        int length = size == 0 ? 0 : inflate(codec, compressed, page);
        if (length != size) {
            throw new IOException("A page holds %s bytes, not %s.".formatted(length, size));
        }
        return page;
    }

    /** Compresses a page for a copy, at the level that Paimon writes with. */
    byte[] zstd(byte[] page) {
        if (compressor == null) {
            compressor = new ZstdCompressCtx().setLevel(1);
        }
        return compressor.compress(page);
    }

    @Override
    public void release() {
        if (compressor != null) {
            compressor.close();
            compressor = null;
        }
        if (zstd != null) {
            zstd.close();
            zstd = null;
        }
        hadoop.release();
    }

    /** The bytes as one heap buffer, copied only if they lie in several. */
    static ByteBuffer buffer(BytesInput bytes) throws IOException {
        int size = Math.toIntExact(bytes.size());
        return size == 0 ? ByteBuffer.allocate(0) : bytes.toInputStream().slice(size);
    }

    private static byte[] copyOf(BytesInput bytes) throws IOException {
        ByteBuffer buffer = buffer(bytes);
        byte[] copy = new byte[buffer.remaining()];
        buffer.get(copy);
        return copy;
    }

    private int inflate(CompressionCodecName codec, BytesInput compressed, byte[] page) throws IOException {
        ByteBuffer in = buffer(compressed);
        int offset = in.arrayOffset() + in.position();
        switch (codec) {
            case ZSTD -> {
                if (zstd == null) {
                    zstd = new ZstdDecompressCtx();
                }
                return zstd.decompressByteArray(page, 0, page.length, in.array(), offset, in.remaining());
            }
            case SNAPPY -> {
                // Snappy's native code does not check that the output fits.
                int length = Snappy.uncompressedLength(in.array(), offset, in.remaining());
                return length == page.length ? Snappy.uncompress(in.array(), offset, in.remaining(), page, 0) : length;
            }
            case GZIP -> {
                try (var gzip =
                        new GZIPInputStream(new ByteArrayInputStream(in.array(), offset, in.remaining()), 1 << 16)) {
                    int length = gzip.readNBytes(page, 0, page.length);
                    // Only a read past the end makes it compare its checksum.
                    return gzip.read() < 0 ? length : length + 1;
                }
            }
            default -> {
                try {
                    BytesInput inflated = hadoop.getDecompressor(codec).decompress(BytesInput.from(in), page.length);
                    return inflated.toInputStream().readNBytes(page, 0, page.length);
                } catch (BadConfigurationException | LinkageError e) {
                    throw SourceFile.lacksCodec(codec.name());
                }
            }
        }
    }
}
