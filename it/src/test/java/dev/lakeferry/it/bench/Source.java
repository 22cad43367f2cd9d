package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Contender.Job;
import dev.lakeferry.it.bench.Work.Change;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.TestTable.Located;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** An Iceberg table of generated rows, and their checksum. */
record Source(TestTable table, Shape shape, long rows, long checksum) {

    /** The line that asks a {@link Contender} for a run. */
    String request(Job job, Path target) {
        return String.join("\t", job.name(), shape.name(), Long.toString(rows), table.location(), target.toString());
    }

    /** A table of its own on the same data files, so that a change to it spares this one. */
    Source branchOff(Path folder) {
        TestTable copy = TestTable.create(folder, table.table().schema(), 2);
        AppendFiles append = copy.table().newAppend();
        table.table().newScan().includeColumnStats().planFiles().forEach(task -> append.appendFile(task.file()));
        append.commit();
        return new Source(copy, shape, rows, checksum);
    }

    /** Changes the table in place. */
    Source after(Change change) {
        return switch (change) {
            case NONE, NONE_BUT_DECODED -> this;
            case RENAME ->
                altered(columns -> columns.renameColumn("c0", "customer").renameColumn("c10", "note"));
            case EVOLVE ->
                altered(columns -> columns.updateColumn("c0", Types.LongType.get())
                        .renameColumn("c10", "note")
                        .deleteColumn("dropped")
                        .addColumn("added", Types.StringType.get()));
            case RELAX ->
                altered(columns -> shape.type().getFieldNames().stream().skip(1).forEach(columns::makeColumnOptional));
            case DELETE_POSITIONS -> deleteOnePercent();
            case UPSERT, UPSERT_AFTER_LOAD -> upsertOnePercent();
        };
    }

    private Source altered(Consumer<UpdateSchema> change) {
        UpdateSchema columns = table.table().updateSchema();
        change.accept(columns);
        columns.commit();
        return this;
    }

    /** Each data file gets a delete file of its own, as from Spark. Its name starts with the number of its first row. */
    private Source deleteOnePercent() {
        RowDelta delta = table.table().newRowDelta();
        long sum = checksum;
        for (FileScanTask task : table.tasks()) {
            long first = Long.parseLong(task.file().location().replaceFirst(".*/(\\d+)-.*", "$1"));
            List<Located> dead = new ArrayList<>();
            for (long position = 0; position < task.file().recordCount(); position += 100) {
                sum -= shape.hash(shape.row(first + position, rows, 0));
                dead.add(new Located(null, task.file(), position));
            }
            table.addPositionDeletes(delta, dead);
        }
        delta.commit();
        return new Source(table, shape, rows, sum);
    }

    private Source upsertOnePercent() {
        Function<RowData, Record> converter =
                RecordConverter.converter(table.table().schema(), TimeMapping.MILLIS);
        List<Record> records = new ArrayList<>();
        long sum = checksum;
        for (long number = 0; number < rows; number += 100) {
            RowData row = shape.row(number, rows, 1);
            sum += shape.hash(row) - shape.hash(shape.row(number, rows, 0));
            records.add(converter.apply(row));
        }
        table.upsert(records);
        return new Source(table, shape, rows, sum);
    }
}
