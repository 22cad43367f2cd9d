package dev.lakeferry.app.demo;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** A small Iceberg table of orders, and the commits that the demo makes to it. */
public final class DemoOrders {
    private static final Schema SCHEMA = new Schema(
            List.of(
                    required(1, "id", Types.LongType.get(), "The order's number"),
                    optional(2, "status", Types.StringType.get()),
                    optional(3, "total", Types.DecimalType.of(10, 2)),
                    optional(4, "placed_at", Types.TimestampType.withZone())),
            Set.of(1));
    private static final OffsetDateTime FIRST_ORDER = OffsetDateTime.parse("2026-01-01T00:00Z");

    /** One commit. */
    public record Step(String description, Runnable commit) {}

    private final Table table;

    /** Creates the table, with its first orders. */
    public DemoOrders(String location) {
        table = new HadoopTables(new Configuration()).create(SCHEMA, location);
        table.newAppend().appendFile(orders(0, 20_000, "placed")).commit();
    }

    public List<Step> steps() {
        return List.of(
                new Step(
                        "5,000 new orders",
                        () -> table.newAppend()
                                .appendFile(orders(20_000, 25_000, "placed"))
                                .commit()),
                new Step("3,000 orders updated", () -> upsert(0, 3_000, "paid")),
                new Step(
                        "1,000 orders deleted",
                        () -> table.newRowDelta()
                                .addDeletes(keys(10_000, 11_000))
                                .commit()),
                new Step("column 'carrier' added, and set for 2,000 orders", () -> {
                    table.updateSchema()
                            .addColumn("carrier", Types.StringType.get())
                            .commit();
                    upsert(0, 2_000, "shipped");
                }));
    }

    private void upsert(long from, long to, String status) {
        table.newRowDelta()
                .addDeletes(keys(from, to))
                .addRows(orders(from, to, status))
                .commit();
    }

    private DataFile orders(long from, long to, String status) {
        DataWriter<Record> writer =
                new GenericFileWriterFactory.Builder(table).build().newDataWriter(newFile(), table.spec(), null);
        write(writer, table.schema(), from, to, (row, id) -> {
            row.setField("status", status);
            row.setField("total", BigDecimal.valueOf(500 + id * 37 % 20_000, 2));
            row.setField("placed_at", FIRST_ORDER.plusMinutes(id));
            if (table.schema().findField("carrier") != null) {
                row.setField("carrier", id % 2 == 0 ? "ship" : "rail");
            }
        });
        return writer.toDataFile();
    }

    private DeleteFile keys(long from, long to) {
        Schema key = table.schema().select("id");
        EqualityDeleteWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .equalityFieldIds(new int[] {key.findField("id").fieldId()})
                .equalityDeleteRowSchema(key)
                .build()
                .newEqualityDeleteWriter(newFile(), table.spec(), null);
        write(writer, key, from, to, (row, id) -> {});
        return writer.toDeleteFile();
    }

    static void write(
            org.apache.iceberg.io.FileWriter<Record, ?> writer,
            Schema schema,
            long from,
            long to,
            ObjLongConsumer<Record> fill) {
        try (writer) {
            for (long id = from; id < to; id++) {
                Record row = GenericRecord.create(schema);
                row.setField("id", id);
                fill.accept(row, id);
                writer.write(row);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private EncryptedOutputFile newFile() {
        return OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile();
    }
}
