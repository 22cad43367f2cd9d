package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * What a Parquet file's footer says about whether the file can be copied as it is.
 *
 * @param schema as Parquet prints it, with field ids
 * @param partialStatistics the columns that lack a null count or bounds in some row group, as with NaN or very long values
 * @param mayHideNaN whether a column of floats may hold NaN outside its bounds, as from any writer but Java's
 * @param chunks of all row groups, for {@link ParquetCopy}
 */
@Internal
public record ParquetFooter(
        String schema,
        Set<String> codecs,
        Set<String> encodings,
        Set<String> partialStatistics,
        boolean mayHideNaN,
        List<ColumnChunkMetaData> chunks) {

    public static ParquetFooter read(SourceFile file) throws IOException {
        return file.opening(() -> {
            try (SeekableInputStream stream = file.newStream()) {
                return file.reading(() -> read(stream, file));
            }
        });
    }

    private static ParquetFooter read(SeekableInputStream stream, SourceFile file) throws IOException {
        try (ParquetFileReader reader = ParquetInput.open(stream, file)) {
            List<ColumnChunkMetaData> chunks = reader.getRowGroups().stream()
                    .flatMap(group -> group.getColumns().stream())
                    .toList();
            return new ParquetFooter(
                    reader.getFileMetaData().getSchema().toString(),
                    chunks.stream().map(chunk -> chunk.getCodec().name()).collect(Collectors.toSet()),
                    chunks.stream()
                            .flatMap(chunk -> chunk.getEncodings().stream())
                            .map(Enum::name)
                            .collect(Collectors.toSet()),
                    chunks.stream()
                            .filter(chunk -> !hasStatistics(chunk))
                            .map(chunk -> chunk.getPath().toDotString())
                            .collect(Collectors.toSet()),
                    !String.valueOf(reader.getFileMetaData().getCreatedBy()).startsWith("parquet-mr ")
                            && chunks.stream().anyMatch(ParquetFooter::holdsFloats),
                    chunks);
        }
    }

    /** The schema of a file that Iceberg writes for these columns. */
    public static String schemaOf(Schema columns) {
        return ParquetSchemaUtil.convert(columns, "table").toString();
    }

    private static boolean hasStatistics(ColumnChunkMetaData chunk) {
        Statistics<?> statistics = chunk.getStatistics();
        return statistics != null
                && statistics.isNumNullsSet()
                && (statistics.hasNonNullValue() || statistics.getNumNulls() == chunk.getValueCount());
    }

    private static boolean holdsFloats(ColumnChunkMetaData chunk) {
        PrimitiveTypeName type = chunk.getPrimitiveType().getPrimitiveTypeName();
        return type == PrimitiveTypeName.FLOAT || type == PrimitiveTypeName.DOUBLE;
    }
}
