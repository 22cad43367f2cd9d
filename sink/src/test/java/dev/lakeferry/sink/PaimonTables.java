package dev.lakeferry.sink;

import dev.lakeferry.sink.engine.OpenTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;

/**
 * Makes tables, and reads them with Paimon's own reader into plain values that compare with {@code equals}.
 *
 * <p>A row, struct or array is a List and a map a Map. Text is a String, bytes are hex, a variant is JSON, a decimal a
 * BigDecimal, and times are LocalDate, LocalTime, LocalDateTime or, with a zone, Instant.
 */
public final class PaimonTables {
    private PaimonTables() {}

    public static PaimonTable create(Path folder, Schema schema) {
        try {
            PaimonTable table = PaimonTable.at(folder.toString());
            table.engineAccess().create(schema);
            return table;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Parses options written as {@code "bucket=2 file.format=orc"}. */
    public static Map<String, String> options(String text) {
        Map<String, String> options = new HashMap<>();
        text.lines()
                .flatMap(line -> List.of(line.split(" +")).stream())
                .filter(pair -> !pair.isEmpty())
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> options.put(pair[0], pair[1]));
        return options;
    }

    public static FileStoreTable load(Path folder) {
        return load(PaimonTable.at(folder.toString()));
    }

    /** For tables whose files can be read after their catalog is closed. */
    public static FileStoreTable load(PaimonTable table) {
        try (OpenTable open = table.engineAccess().load()) {
            return open.table();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<List<Object>> rows(Path folder) {
        return rows(load(folder));
    }

    public static List<List<Object>> rows(PaimonTable table) {
        try (OpenTable open = table.engineAccess().load()) {
            return rows(open.table());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The latest snapshot's rows, in no set order. */
    public static List<List<Object>> rows(FileStoreTable table) {
        List<List<Object>> rows = new ArrayList<>();
        read(table, table.newReadBuilder().newScan().plan().splits(), row -> rows.add(values(row, table.rowType())));
        return rows;
    }

    /** The changelog files' rows, oldest snapshot first, each with its kind, such as "+U", put in front. */
    public static List<List<Object>> changelog(FileStoreTable table) {
        List<List<Object>> changes = new ArrayList<>();
        for (Snapshot snapshot : snapshots(table)) {
            if (snapshot.changelogManifestList() != null) {
                var plan = table.newSnapshotReader().withSnapshot(snapshot).withMode(ScanMode.CHANGELOG);
                read(table, plan.read().splits(), row -> {
                    List<Object> change = values(row, table.rowType());
                    change.add(0, row.getRowKind().shortString());
                    changes.add(change);
                });
            }
        }
        return changes;
    }

    /** Oldest first. */
    public static List<Snapshot> snapshots(FileStoreTable table) {
        try {
            List<Snapshot> snapshots = new ArrayList<>(table.snapshotManager().safelyGetAllSnapshots());
            snapshots.sort((a, b) -> Long.compare(a.id(), b.id()));
            return snapshots;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The folders of the partitions that have a success file, sorted. */
    public static List<String> donePartitions(Path table) {
        try (Stream<Path> files = Files.walk(table)) {
            return files.filter(file -> file.endsWith("_SUCCESS"))
                    .map(file -> table.relativize(file.getParent()).toString())
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<Object> values(InternalRow row, RowType type) {
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < type.getFieldCount(); i++) {
            DataType field = type.getTypeAt(i);
            values.add(value(InternalRow.createFieldGetter(field.nullable(), i).getFieldOrNull(row), field));
        }
        return values;
    }

    private static void read(FileStoreTable table, List<Split> splits, Consumer<InternalRow> action) {
        try {
            table.newReadBuilder().newRead().createReader(splits).forEachRemaining(action);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Object value(Object value, DataType type) {
        if (value == null) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> value.toString();
            case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) value);
            case DECIMAL -> ((Decimal) value).toBigDecimal();
            case DATE -> LocalDate.ofEpochDay((Integer) value);
            case TIME_WITHOUT_TIME_ZONE -> LocalTime.ofNanoOfDay((Integer) value * 1_000_000L);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> ((Timestamp) value).toLocalDateTime();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> ((Timestamp) value).toInstant();
            case VARIANT -> ((Variant) value).toJson();
            case ROW -> values((InternalRow) value, (RowType) type);
            case ARRAY -> elements((InternalArray) value, ((ArrayType) type).getElementType());
            case MAP -> map((InternalMap) value, ((MapType) type).getKeyType(), ((MapType) type).getValueType());
            case MULTISET -> map((InternalMap) value, ((MultisetType) type).getElementType(), DataTypes.INT());
            default -> value;
        };
    }

    private static List<Object> elements(InternalArray array, DataType type) {
        var getter = InternalArray.createElementGetter(type.nullable());
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < array.size(); i++) {
            values.add(value(getter.getElementOrNull(array, i), type));
        }
        return values;
    }

    private static Map<Object, Object> map(InternalMap map, DataType keyType, DataType valueType) {
        List<Object> keys = elements(map.keyArray(), keyType);
        List<Object> values = elements(map.valueArray(), valueType);
        Map<Object, Object> entries = new HashMap<>();
        for (int i = 0; i < keys.size(); i++) {
            entries.put(keys.get(i), values.get(i));
        }
        return entries;
    }
}
