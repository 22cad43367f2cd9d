package dev.lakeferry.sink.internal.parquet;

import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.format.FormatReaderFactory;
import org.apache.paimon.format.FormatWriterFactory;
import org.apache.paimon.format.SimpleStatsExtractor;
import org.apache.paimon.format.parquet.ParquetWriterFactory;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.statistics.SimpleColStatsCollector;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Paimon's Parquet format, with {@link ColumnarWriter} in place of its writer. The files have the same schema,
 * encodings and statistics.
 */
@Internal
public final class ColumnarFormat extends FileFormat {

    private final FileFormat paimon;
    private final FileSettings settings;

    private ColumnarFormat(FileFormat paimon, FileSettings settings) {
        super(CoreOptions.FILE_FORMAT_PARQUET);
        this.paimon = paimon;
        this.settings = settings;
    }

    /** Null for a table whose files only Paimon's encoder can write as its options ask. */
    public static @Nullable FileFormat of(CoreOptions options) {
        return options.fileFormatString().equals(CoreOptions.FILE_FORMAT_PARQUET) && FileSettings.covers(options)
                ? new ColumnarFormat(FileFormat.fileFormat(options), FileSettings.of(options))
                : null;
    }

    @Override
    public FormatWriterFactory createWriterFactory(RowType type) {
        FormatWriterFactory plain = paimon.createWriterFactory(type);
        // Any other factory shreds variants or maps.
        return plain instanceof ParquetWriterFactory
                ? (out, compression) -> new ColumnarWriter(out, type, compression, settings)
                : plain;
    }

    @Override
    public FormatReaderFactory createReaderFactory(
            RowType stored, RowType projected, @Nullable List<Predicate> filters) {
        return paimon.createReaderFactory(stored, projected, filters);
    }

    @Override
    public void validateDataFields(RowType type) {
        paimon.validateDataFields(type);
    }

    @Override
    public Optional<SimpleStatsExtractor> createStatsExtractor(
            RowType type, SimpleColStatsCollector.Factory[] collectors) {
        return paimon.createStatsExtractor(type, collectors);
    }
}
