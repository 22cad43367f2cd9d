package dev.lakeferry.source.internal.format;

import java.io.IOException;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.DelegatingSeekableInputStream;

/**
 * Adapts an open Iceberg stream to Parquet's reader. It reads no Hadoop configuration, which costs more than a small
 * file.
 */
record ParquetInput(SeekableInputStream stream, long length) implements org.apache.parquet.io.InputFile {
    /** Reads the footer of the file, and checks it against the manifest's row count. */
    static ParquetFileReader open(SeekableInputStream stream, SourceFile file) throws IOException {
        ParquetFileReader reader = new ParquetInput(stream, file.listed().bytes()).open();
        file.checkRows(reader.getRecordCount());
        return reader;
    }

    ParquetFileReader open() throws IOException {
        return ParquetFileReader.open(
                this,
                ParquetReadOptions.builder(new PlainParquetConfiguration())
                        .withCodecFactory(new ParquetCodecs())
                        .withUseHadoopVectoredIo(false)
                        .withPageChecksumVerification(true)
                        .build());
    }

    @Override
    public long getLength() {
        return length;
    }

    @Override
    public org.apache.parquet.io.SeekableInputStream newStream() {
        return new DelegatingSeekableInputStream(stream) {
            @Override
            public long getPos() throws IOException {
                return stream.getPos();
            }

            @Override
            public void seek(long offset) throws IOException {
                stream.seek(offset);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public String toString() {
        return "The file";
    }
}
