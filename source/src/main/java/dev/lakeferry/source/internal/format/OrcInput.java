package dev.lakeferry.source.internal.format;

import java.io.EOFException;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.orc.OrcFile;
import org.apache.orc.OrcProto;
import org.apache.orc.Reader;

/** Adapts an open Iceberg stream to ORC's reader, which reads only through a Hadoop file system. */
final class OrcInput extends FSInputStream {
    private final SeekableInputStream stream;

    private OrcInput(SeekableInputStream stream) {
        this.stream = stream;
    }

    static Reader open(SeekableInputStream stream, long length) throws IOException {
        if (length == 0) {
            // ORC would take it for a file with no columns and no rows.
            throw new EOFException("It is empty.");
        }
        var files = new FilterFileSystem() {
            @Override
            public FSDataInputStream open(Path path) {
                return new FSDataInputStream(new OrcInput(stream));
            }
        };
        Reader file;
        try {
            file = OrcFile.createReader(
                    new Path("orc"),
                    OrcFile.readerOptions(new Configuration(false))
                            .useUTCTimestamp(true)
                            .filesystem(files)
                            .maxLength(length));
        } catch (IOException | RuntimeException e) {
            if (hasNewerCodec(stream, length)) {
                throw SourceFile.lacksCodec("Brotli or another codec of ORC 2");
            }
            throw e;
        }
        // Without the keys, ORC would give the masked values of an encrypted column as if they were the true ones.
        if (file.getFileTail().getFooter().getEncryption().getVariantsCount() > 0) {
            file.close();
            throw SourceFile.encrypted();
        }
        return file;
    }

    /** ORC takes a codec that it does not know for none, and then fails on the compressed footer. */
    private static boolean hasNewerCodec(SeekableInputStream stream, long length) {
        try {
            stream.seek(length - 1);
            int size = stream.read();
            stream.seek(length - 1 - size);
            var postscript = OrcProto.PostScript.parseFrom(stream.readNBytes(size));
            return postscript.getMagic().equals(OrcFile.MAGIC)
                    && postscript.getUnknownFields().hasField(OrcProto.PostScript.COMPRESSION_FIELD_NUMBER);
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    @Override
    public void seek(long offset) throws IOException {
        stream.seek(offset);
    }

    @Override
    public long getPos() throws IOException {
        return stream.getPos();
    }

    @Override
    public boolean seekToNewSource(long offset) {
        return false;
    }

    @Override
    public int read() throws IOException {
        return stream.read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        return stream.read(bytes, offset, length);
    }

    /** ORC reads only by position, so there is no need to seek back, which would reopen an object store's stream. */
    @Override
    public int read(long position, byte[] bytes, int offset, int length) throws IOException {
        stream.seek(position);
        return stream.read(bytes, offset, length);
    }
}
