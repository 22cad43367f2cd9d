package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.MessageType;

/**
 * The footer of a Parquet file that sync may copy.
 *
 * @param byJava whether Parquet's Java library wrote the file
 */
@Internal
public record ParquetFooter(MessageType schema, boolean byJava, List<BlockMetaData> rowGroups) {

    public static ParquetFooter read(SourceFile file) throws IOException {
        return file.opening(() -> {
            try (SeekableInputStream stream = file.newStream()) {
                return file.reading(() -> read(stream, file));
            }
        });
    }

    private static ParquetFooter read(SeekableInputStream stream, SourceFile file) throws IOException {
        try (ParquetFileReader reader = ParquetInput.open(stream, file)) {
            return new ParquetFooter(
                    reader.getFileMetaData().getSchema(),
                    String.valueOf(reader.getFileMetaData().getCreatedBy()).startsWith("parquet-mr "),
                    reader.getRowGroups());
        }
    }

    /** The column chunks of all row groups. */
    List<ColumnChunkMetaData> chunks() {
        return rowGroups.stream().flatMap(group -> group.getColumns().stream()).toList();
    }
}
