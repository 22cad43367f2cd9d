package dev.lakeferry.source.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;

/** Rows as text that is equal exactly for equal values, so that tables of any format can be compared. */
public final class Rows {
    private Rows() {}

    /** What iceberg-data reads of the current snapshot, sorted. */
    public static List<String> of(Table table) {
        return of(IcebergGenerics.read(table));
    }

    /** What iceberg-data reads of a snapshot, in the current columns; nothing for null. */
    public static List<String> of(Table table, Long snapshotId) {
        return snapshotId == null
                ? List.of()
                : of(IcebergGenerics.read(table).useSnapshot(snapshotId).project(table.schema()));
    }

    public static List<String> of(IcebergGenerics.ScanBuilder scan) {
        List<String> rows = new ArrayList<>();
        try (CloseableIterable<Record> records = scan.build()) {
            records.forEach(record -> rows.add(text(record)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Collections.sort(rows);
        return rows;
    }

    public static String text(Object value) {
        if (value instanceof Record record) {
            // iceberg-data leaves the columns that it needed for deletes behind the projected ones.
            return text(IntStream.range(0, record.size())
                    .filter(i -> !MetadataColumns.isMetadataColumn(
                            record.struct().fields().get(i).fieldId()))
                    .mapToObj(record::get)
                    .toList());
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Rows::text).collect(Collectors.joining(", ", "[", "]"));
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> text(entry.getKey()) + "=" + text(entry.getValue()))
                    .sorted()
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        if (value instanceof UUID uuid) {
            return text(UUIDUtil.convert(uuid));
        }
        if (value instanceof ByteBuffer buffer) {
            return text(ByteBuffers.toByteArray(buffer));
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (value instanceof OffsetDateTime time) {
            return time.toInstant().toString();
        }
        if (value instanceof org.apache.iceberg.variants.Variant variant) {
            return variant.value().toString();
        }
        return value instanceof String string ? "'" + string + "'" : String.valueOf(value);
    }
}
