package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.source.internal.format.ParquetFooter;
import dev.lakeferry.source.model.FileTask;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.table.BucketMode;

/** Decides whether a source file is, byte for byte, a file that the target could have written for the same rows. */
final class CopyRule {
    // Smaller files are better merged on the way.
    private static final long SMALLEST = 1 << 20;
    private static final Set<String> CODECS = Set.of("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD");
    private static final Set<String> ENCODINGS =
            Set.of("PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED");
    private static final Pattern SHAPES_FILES = Pattern.compile(
            "(file\\.(compression|block-size|suffix)|file-index\\.|parquet\\.|metadata\\.iceberg\\.|data-file\\.|target-file-size).*");
    private static final Pattern IGNORED_BY_PAIMON = Pattern.compile("( \\(MAP_KEY_VALUE\\)| = \\d+)(?=(;| \\{)\\n)");

    private final SyncStep step;
    private final TargetPartitions partitions;
    private final boolean targetTakesCopies;

    CopyRule(SyncStep step) {
        Map<String, String> options = step.schema().options();
        this.step = step;
        this.partitions = new TargetPartitions(step.read(), step.schema());
        this.targetTakesCopies = !step.read().filtered()
                && BucketRouter.mode(step.schema()) == BucketMode.BUCKET_UNAWARE
                && CoreOptions.fromMap(options).fileFormatString().equalsIgnoreCase("parquet")
                && options.keySet().stream().noneMatch(SHAPES_FILES.asMatchPredicate());
    }

    /** What the manifest can tell. */
    boolean mayCopy(FileTask task) {
        return targetTakesCopies
                && task.file().format() == FileFormat.PARQUET
                && task.file().bytes() >= SMALLEST
                && task.liveUnder().isEmpty()
                && task.deadUnder() == null
                && partitions.of(task) != null;
    }

    /** What takes the footer: Iceberg finds each column by its id, and Paimon the same one by its name and type. */
    boolean fits(ParquetFooter footer) {
        String paimon = ParquetSchemaConverter.convertToParquetMessageType(
                        step.schema().logicalRowType())
                .toString();
        String columns = body(footer.schema());
        return columns.equals(body(ParquetFooter.schemaOf(step.read().output())))
                && IGNORED_BY_PAIMON
                        .matcher(columns)
                        .replaceAll("")
                        .equals(IGNORED_BY_PAIMON.matcher(body(paimon)).replaceAll(""))
                // Paimon sorts NaN last, and would skip a row group whose bounds leave it out.
                && !footer.mayHideNaN()
                && CODECS.containsAll(footer.codecs())
                && ENCODINGS.containsAll(footer.encodings());
    }

    TargetPartitions partitions() {
        return partitions;
    }

    /** Without the first line, which names the message. */
    private static String body(String schema) {
        return schema.substring(schema.indexOf('\n'));
    }
}
