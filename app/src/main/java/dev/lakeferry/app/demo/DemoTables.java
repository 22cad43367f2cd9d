package dev.lakeferry.app.demo;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** The demo's tables beside {@link DemoOrders}. Each is written once. */
public final class DemoTables {
    private DemoTables() {}

    /** A table with a key and a sort order. */
    public static void customers(Path folder) {
        var schema = new Schema(
                List.of(required(1, "id", Types.LongType.get()), optional(2, "name", Types.StringType.get())),
                Set.of(1));
        fill(folder, schema, 2_000, (row, id) -> row.setField("name", "Customer " + id))
                .replaceSortOrder()
                .asc("name")
                .commit();
    }

    /** A table with no key. */
    public static void clicks(Path folder) {
        var schema = new Schema(required(1, "id", Types.LongType.get()), optional(2, "page", Types.StringType.get()));
        fill(folder, schema, 10_000, (row, id) -> row.setField("page", "/products/" + id % 50));
    }

    private static Table fill(Path folder, Schema schema, long rows, ObjLongConsumer<Record> values) {
        Table table = new HadoopTables(new Configuration()).create(schema, folder.toString());
        DataWriter<Record> writer = new GenericFileWriterFactory.Builder(table)
                .build()
                .newDataWriter(OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(), table.spec(), null);
        DemoOrders.write(writer, table.schema(), 0, rows, values);
        table.newAppend().appendFile(writer.toDataFile()).commit();
        return table;
    }
}
