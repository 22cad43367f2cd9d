package dev.lakeferry.sink.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.Refusal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.PartitionPathUtils;

/** Refuses a partition value that is too long for the name of its folder. Object stores have no such limit. */
final class PartitionFolders {
    private static final int MOST_BYTES = 255;
    private static final int BYTES_PER_ESCAPE = 3;
    private static final int SHOWN = 60;

    /** A text or binary column, at its place in the rows to check, and the bytes that its name leaves for a value. */
    private record Column(String name, int position, boolean binary, int room) {}

    private final String table;
    private final Column[] columns;

    /** For rows of {@code type}: the table's own, or its partitions'. */
    PartitionFolders(FileStoreTable table, RowType type) {
        this.table = table.name();
        this.columns = table.partitionKeys().stream()
                .filter(name -> type.getField(name)
                        .type()
                        .isAnyOf(DataTypeFamily.CHARACTER_STRING, DataTypeFamily.BINARY_STRING))
                .filter(name -> !table.fileIO().isObjectStore())
                .map(name -> new Column(
                        name,
                        type.getFieldIndex(name),
                        type.getField(name).type().is(DataTypeFamily.BINARY_STRING),
                        MOST_BYTES + 1 - folderBytes(name, "x")))
                .toArray(Column[]::new);
    }

    void check(InternalRow row) {
        for (Column column : columns) {
            if (!row.isNullAt(column.position())) {
                BinaryString value = column.binary()
                        ? BinaryString.fromBytes(row.getBinary(column.position()))
                        : row.getString(column.position());
                if (value.getSizeInBytes() > column.room() / BYTES_PER_ESCAPE) {
                    check(column.name(), value.toString());
                }
            }
        }
    }

    /** Paimon keeps a blank value in its default partition's folder. */
    private void check(String column, String value) {
        int bytes = value.isBlank() ? 0 : folderBytes(column, value);
        if (bytes > MOST_BYTES) {
            throw new Refusal(
                    "Cannot write %s: the value '%s' of partition column %s needs a folder name of %s bytes, and file systems allow %s. Shorten the value, or use a table that is not partitioned by %s."
                            .formatted(
                                    table,
                                    value.length() > SHOWN ? value.substring(0, SHOWN) + "..." : value,
                                    column,
                                    bytes,
                                    MOST_BYTES,
                                    column));
        }
    }

    private static int folderBytes(String column, String value) {
        String path = PartitionPathUtils.generatePartitionPath(new LinkedHashMap<>(Map.of(column, value)));
        return path.getBytes(UTF_8).length - "/".length();
    }
}
