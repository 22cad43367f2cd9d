package dev.lakeferry.sink.internal.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Compresses a file's pages with one Zstandard context, where Parquet would set up a stream for each. */
final class ZstdPages implements BytesInputCompressor {
    private final ZstdCompressCtx zstd = new ZstdCompressCtx();
    private final Page page = new Page();
    private byte[] packed = {};

    ZstdPages(int level) {
        zstd.setLevel(level);
    }

    /** The result is valid until the next call. */
    @Override
    public BytesInput compress(BytesInput bytes) throws IOException {
        page.reset();
        bytes.writeAllTo(page);
        int bound = Math.toIntExact(Zstd.compressBound(page.size()));
        if (packed.length < bound) {
            packed = new byte[bound];
        }
        return BytesInput.from(packed, 0, zstd.compressByteArray(packed, 0, bound, page.bytes(), 0, page.size()));
    }

    @Override
    public CompressionCodecName getCodecName() {
        return CompressionCodecName.ZSTD;
    }

    @Override
    public void release() {
        zstd.close();
    }

    private static final class Page extends ByteArrayOutputStream {
        byte[] bytes() {
            return buf;
        }
    }
}
