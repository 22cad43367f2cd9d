package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.util.FileUtils;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.InternalRowUtils;

/** The Paimon tables that both sides write. */
final class Targets {
    private Targets() {}

    /** An empty table of the source's current columns, with Paimon's default options. */
    static void create(Path folder, Source source, boolean keyed) {
        create(folder, source, keyed, Map.of());
    }

    /** The options are for a table with no key. */
    static void create(Path folder, Source source, boolean keyed, Map<String, String> options) {
        PaimonTables.create(folder, schema(source, keyed, options));
    }

    static org.apache.paimon.schema.Schema schema(Source source, boolean keyed, Map<String, String> options) {
        return new org.apache.paimon.schema.Schema(
                PaimonColumns.rowType(FlinkTypes.rowType(source.table().table().schema(), TimeMapping.MILLIS))
                        .getFields(),
                List.of(),
                keyed ? List.of("id") : List.of(),
                keyed ? Map.of("bucket", "4") : options,
                null);
    }

    /** Holds the table against the source's checksum, deletes it, and returns the size that its live files had. */
    static long checkAndDelete(Path folder, Source source) throws IOException {
        return checkAndDelete(folder, source.shape(), source.checksum());
    }

    static long checkAndDelete(Path folder, Shape shape, long checksum) throws IOException {
        FileStoreTable table = PaimonTables.load(folder);
        assertThat(checksum(table, shape)).as("the checksum of %s", folder).isEqualTo(checksum);
        long bytes = table.store().newScan().plan().files().stream()
                .mapToLong(file -> file.file().fileSize())
                .sum();
        FileUtils.deleteDirectory(folder.toFile());
        return bytes;
    }

    /** By Paimon's own reader, with splits small enough to keep all cores busy. */
    static long checksum(FileStoreTable table, Shape shape) {
        InternalRow.FieldGetter[] getters =
                InternalRowUtils.createFieldGetters(table.rowType().getFieldTypes());
        var read = table.copy(Map.of("source.split.target-size", "16mb")).newReadBuilder();
        return read.newScan().plan().splits().parallelStream()
                .mapToLong(split -> {
                    long[] sum = {0};
                    var flink = new GenericRowData(getters.length);
                    try {
                        read.newRead().createReader(split).forEachRemaining(row -> {
                            for (int i = 0; i < getters.length; i++) {
                                flink.setField(i, flinkValue(getters[i].getFieldOrNull(row)));
                            }
                            sum[0] += shape.hash(flink);
                        });
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                    return sum[0];
                })
                .sum();
    }

    private static Object flinkValue(Object value) {
        if (value instanceof BinaryString text) {
            return StringData.fromBytes(text.toBytes());
        }
        if (value instanceof Timestamp time) {
            return TimestampData.fromEpochMillis(time.getMillisecond());
        }
        return value instanceof Decimal decimal
                ? DecimalData.fromUnscaledLong(decimal.toUnscaledLong(), decimal.precision(), decimal.scale())
                : value;
    }
}
