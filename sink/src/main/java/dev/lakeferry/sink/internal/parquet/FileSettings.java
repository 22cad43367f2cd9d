package dev.lakeferry.sink.internal.parquet;

import java.util.Locale;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetWriter;

/** The table options that shape a Parquet file and that {@link ColumnarWriter} obeys. */
record FileSettings(long groupBytes, int pageBytes, int pageRows, int dictionaryBytes, int zstdLevel) {
    private static final int UNENCODED_BYTES = 12 << 20;
    private static final int SMALLEST_SHARE = 32 << 10;
    private static final String ZSTD_LEVEL = "parquet.compression.codec.zstd.level";
    private static final String GROUP_BYTES = "parquet.block.size";
    private static final String PAGE_BYTES = "parquet.page.size";
    private static final String PAGE_ROWS = "parquet.page.row.count.limit";
    private static final String DICTIONARY_BYTES = "parquet.dictionary.page.size";
    private static final Set<String> KNOWN = Set.of(ZSTD_LEVEL, GROUP_BYTES, PAGE_BYTES, PAGE_ROWS, DICTIONARY_BYTES);

    /** Whether these are all the Parquet options that the table sets, each as a plain positive number. */
    static boolean covers(CoreOptions options) {
        return options.toMap().entrySet().stream()
                .filter(option -> option.getKey().toLowerCase(Locale.ROOT).startsWith("parquet."))
                .allMatch(option ->
                        KNOWN.contains(option.getKey()) && option.getValue().matches("[1-9]\\d{0,8}"));
    }

    static FileSettings of(CoreOptions table) {
        Options options = table.toConfiguration();
        MemorySize block = options.get(CoreOptions.FILE_BLOCK_SIZE);
        return new FileSettings(
                block == null ? options.getLong(GROUP_BYTES, ParquetWriter.DEFAULT_BLOCK_SIZE) : block.getBytes(),
                options.getInteger(PAGE_BYTES, ParquetProperties.DEFAULT_PAGE_SIZE),
                options.getInteger(PAGE_ROWS, ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT),
                options.getInteger(DICTIONARY_BYTES, ParquetProperties.DEFAULT_DICTIONARY_PAGE_SIZE),
                options.getInteger(ZSTD_LEVEL, options.get(CoreOptions.FILE_COMPRESSION_ZSTD_LEVEL)));
    }

    /** Each column holds its next page unencoded, a number as a long, so a wide file gets smaller pages. */
    FileSettings sharedBy(int columns) {
        int share = Math.max(SMALLEST_SHARE, UNENCODED_BYTES / columns);
        return new FileSettings(
                groupBytes,
                Math.min(pageBytes, share),
                Math.min(pageRows, share / Long.BYTES),
                dictionaryBytes,
                zstdLevel);
    }

    ParquetProperties properties() {
        return ParquetProperties.builder()
                .withPageSize(pageBytes)
                .withPageRowCountLimit(pageRows)
                .withDictionaryPageSize(dictionaryBytes)
                .build();
    }
}
