package dev.lakeferry.source.internal.format;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** What the copy of one Parquet file holds, and where each of its columns comes from. */
@Internal
public final class ParquetLayout {
    private static final Set<String> CODECS = Set.of("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD");
    private static final Set<String> ENCODINGS =
            Set.of("PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED");

    /**
     * A column of the copy.
     *
     * @param source its position among the chunks of the file's row groups; -1 if the file lacks it
     */
    record Leaf(ColumnDescriptor column, int source) {}

    private final ParquetFooter footer;
    private final MessageType schema;
    private final List<Leaf> leaves;

    private ParquetLayout(ParquetFooter footer, MessageType schema) {
        this.footer = footer;
        this.schema = schema;
        Map<Integer, Integer> positions = new HashMap<>();
        footer.schema().getColumns().forEach(column -> positions.put(idOf(column), positions.size()));
        this.leaves = schema.getColumns().stream()
                .map(column -> new Leaf(column, positions.getOrDefault(idOf(column), -1)))
                .toList();
    }

    /**
     * Null if the file must be decoded to give these columns.
     *
     * @param constants the ids of the fields whose values the file's partition gives
     */
    public static @Nullable ParquetLayout of(ParquetFooter footer, Schema columns, Set<Integer> constants) {
        MessageType schema = CopiedSchema.of(footer.schema(), columns, constants);
        if (schema == null || !chunksFollowSchema(footer)) {
            return null;
        }
        var layout = new ParquetLayout(footer, schema);
        return layout.leaves.stream()
                        .flatMap(leaf -> layout.chunks(leaf).stream())
                        .allMatch(layout::readable)
                ? layout
                : null;
    }

    /** Whether the file will do as it is. No checksum covers a Bloom filter, and a damaged one would lose rows. */
    public boolean unchanged() {
        return schema.toString().equals(footer.schema().toString())
                && footer.chunks().stream().allMatch(chunk -> chunk.getBloomFilterOffset() < 0);
    }

    /** The copy's columns that lack a null count or bounds in some row group, as with NaN or very long values. */
    public Set<String> partialStatistics() {
        Set<String> names = new HashSet<>();
        for (Leaf leaf : leaves) {
            if (!chunks(leaf).stream().allMatch(ParquetLayout::hasStatistics)) {
                names.add(String.join(".", leaf.column().getPath()));
            }
        }
        return names;
    }

    ParquetFooter footer() {
        return footer;
    }

    MessageType schema() {
        return schema;
    }

    List<Leaf> leaves() {
        return leaves;
    }

    private List<ColumnChunkMetaData> chunks(Leaf leaf) {
        return leaf.source() < 0
                ? List.of()
                : footer.rowGroups().stream()
                        .map(group -> group.getColumns().get(leaf.source()))
                        .toList();
    }

    private boolean readable(ColumnChunkMetaData chunk) {
        PrimitiveTypeName type = chunk.getPrimitiveType().getPrimitiveTypeName();
        // Other writers leave NaN out of the bounds, so Paimon, which sorts NaN last, would skip its row group.
        return (footer.byJava() || (type != PrimitiveTypeName.FLOAT && type != PrimitiveTypeName.DOUBLE))
                && CODECS.contains(chunk.getCodec().name())
                && chunk.getEncodings().stream().map(Enum::name).allMatch(ENCODINGS::contains);
    }

    private static boolean chunksFollowSchema(ParquetFooter footer) {
        List<ColumnPath> paths =
                footer.schema().getPaths().stream().map(ColumnPath::get).toList();
        return footer.rowGroups().stream()
                .allMatch(group -> group.getColumns().stream()
                        .map(ColumnChunkMetaData::getPath)
                        .toList()
                        .equals(paths));
    }

    private static boolean hasStatistics(ColumnChunkMetaData chunk) {
        Statistics<?> statistics = chunk.getStatistics();
        return statistics != null
                && statistics.isNumNullsSet()
                && (statistics.hasNonNullValue() || statistics.getNumNulls() == chunk.getValueCount());
    }

    private static int idOf(ColumnDescriptor column) {
        return column.getPrimitiveType().getId().intValue();
    }
}
