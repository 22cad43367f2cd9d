package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.filter.ColumnStats;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Hands the statistics that manifests and manifest lists keep to {@link ColumnStats}, which judges them. */
final class ManifestStats {
    private static final Pattern TRANSFORMS = Pattern.compile("identity|year|month|day|hour|(bucket|truncate)\\[\\d+]");
    /** The transforms that give the same for a date and for the timestamp that it was promoted to. */
    private static final Pattern SAME_FOR_DATES = Pattern.compile("year|month|day");

    private final Table table;
    private final Schema schema;
    private final boolean trusted;
    private final boolean imported;
    private final Set<Integer> formerDates = new HashSet<>();

    /** @param trusted false for a read that trusts no statistics */
    ManifestStats(Table table, boolean trusted) {
        this.table = table;
        this.schema = table.schema();
        this.trusted = trusted;
        // Iceberg copies an imported file's bounds from its footer, whatever their unit and sign, and files them by
        // the name mapping of that day. No manifest tells such a file from others, so its own footer must decide.
        this.imported = table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
        for (PartitionSpec spec : table.specs().values()) {
            for (PartitionField field : spec.fields()) {
                int id = field.sourceId();
                if (!isDate(schema, id) && table.schemas().values().stream().anyMatch(old -> isDate(old, id))) {
                    formerDates.add(id);
                }
            }
        }
    }

    boolean trusted() {
        return trusted;
    }

    ColumnStats column(ContentFile<?> file, int id) {
        if (!trusted || imported) {
            return ColumnStats.UNKNOWN;
        }
        // An identity partition gives the column its value, whatever the file holds.
        if (Partitions.spec(table, file.specId()).getFieldsBySourceId(id).stream()
                .anyMatch(field -> field.transform().isIdentity())) {
            return ColumnStats.UNKNOWN;
        }
        boolean doubted = file.format() == FileFormat.PARQUET
                && mayBeOfAnotherUnit(schema.findType(id), get(file.lowerBounds(), id), get(file.upperBounds(), id));
        return ColumnStats.of(
                schema,
                id,
                new ColumnStats.Recorded(
                        file.format(),
                        file.recordCount(),
                        get(file.nullValueCounts(), id),
                        get(file.nanValueCounts(), id),
                        get(file.lowerBounds(), id),
                        doubted ? null : get(file.upperBounds(), id)));
    }

    /** A file can be imported with no name mapping too, and then only the size of its bounds gives it away. */
    private static boolean mayBeOfAnotherUnit(
            @Nullable Type type, @Nullable ByteBuffer lower, @Nullable ByteBuffer upper) {
        if (type == null
                || lower == null
                || upper == null
                || lower.remaining() != Long.BYTES
                || upper.remaining() != Long.BYTES) {
            return false;
        }
        long least = Conversions.<Long>fromByteBuffer(Types.LongType.get(), lower);
        long most = Conversions.<Long>fromByteBuffer(Types.LongType.get(), upper);
        return switch (type.typeId()) {
            // Outside the years 1978 to 2286, it may be a plausible time in milli- or nanoseconds.
            case TIMESTAMP -> least < 260_000_000_000_000L || least > 10_000_000_000_000_000L;
            case TIMESTAMP_NANO -> least < 260_000_000_000_000_000L;
            case TIME -> most >= 86_400_000_000L;
            // Unsigned 32-bit numbers, taken for signed.
            case LONG -> least >= Integer.MIN_VALUE && most < 0;
            default -> false;
        };
    }

    /** The values that the manifest's files have for one field of their spec. */
    ColumnStats summary(ManifestFile manifest, PartitionSpec spec, int position) {
        List<ManifestFile.PartitionFieldSummary> summaries = manifest.partitions();
        if (!certain(spec, position)
                || summaries == null
                || summaries.size() != spec.fields().size()) {
            return ColumnStats.UNKNOWN;
        }
        ManifestFile.PartitionFieldSummary summary = summaries.get(position);
        return ColumnStats.between(
                typeOf(spec, position),
                summary.containsNull(),
                summary.containsNaN(),
                summary.lowerBound(),
                summary.upperBound());
    }

    /** The value that the file has for one field of its spec. */
    ColumnStats partition(ContentFile<?> file, PartitionSpec spec, int position) {
        Type type = typeOf(spec, position);
        Object value = file.partition().get(position, Object.class);
        return certain(spec, position)
                ? ColumnStats.exactly(type, Conversions.toByteBuffer(type, value))
                : ColumnStats.UNKNOWN;
    }

    /** Whether the manifest's summaries leave it open that it lists a file in the partition of {@code file}. */
    boolean mayHold(ManifestFile manifest, ContentFile<?> file, PartitionSpec spec) {
        return IntStream.range(0, spec.fields().size())
                .allMatch(i -> summary(manifest, spec, i).mayOverlap(partition(file, spec, i)));
    }

    /** Whether the values of a partition field still are what its transform gives for the column. */
    boolean certain(PartitionSpec spec, int position) {
        PartitionField field = spec.fields().get(position);
        String transform = field.transform().toString();
        return trusted
                && schema.findField(field.sourceId()) != null
                && (formerDates.contains(field.sourceId()) ? SAME_FOR_DATES : TRANSFORMS)
                        .matcher(transform)
                        .matches();
    }

    private static Type typeOf(PartitionSpec spec, int position) {
        return spec.partitionType().fields().get(position).type();
    }

    private static boolean isDate(Schema schema, int id) {
        return schema.findType(id) instanceof Types.DateType;
    }

    private static <T> @Nullable T get(@Nullable Map<Integer, T> stats, int id) {
        return stats == null ? null : stats.get(id);
    }
}
