package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Contender.Job;
import dev.lakeferry.it.bench.Work.Change;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.data.Record;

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
        if (change == Change.RENAME) {
            table.table()
                    .updateSchema()
                    .renameColumn("c0", "customer")
                    .renameColumn("c10", "note")
                    .commit();
        }
        return change == Change.NONE || change == Change.RENAME ? this : upsertOnePercent();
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
