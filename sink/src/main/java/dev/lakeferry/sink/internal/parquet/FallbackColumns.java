package dev.lakeferry.sink.internal.parquet;

import org.apache.paimon.data.InternalRow;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.format.parquet.writer.ParquetRowDataWriter;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnWriteStore;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.column.page.PageWriteStore;
import org.apache.paimon.shade.org.apache.parquet.io.ColumnIOFactory;
import org.apache.paimon.shade.org.apache.parquet.io.api.RecordConsumer;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;

/** The columns of a row group that Paimon's own encoder writes: nested ones, long decimals and nanosecond timestamps. */
final class FallbackColumns {
    private final ProjectedRow projected;
    private final ColumnWriteStore store;
    private final RecordConsumer consumer;
    private final ParquetRowDataWriter writer;

    FallbackColumns(RowType all, int[] fields, ParquetProperties properties, PageWriteStore pages) {
        RowType type = all.project(fields);
        MessageType schema = ParquetSchemaConverter.convertToParquetMessageType(type);
        this.projected = ProjectedRow.from(fields);
        this.store = properties.newColumnWriteStore(schema, pages);
        this.consumer = new ColumnIOFactory(false).getColumnIO(schema).getRecordWriter(store);
        this.writer = new ParquetRowDataWriter(consumer, type, schema);
    }

    void add(InternalRow row) {
        writer.write(projected.replaceRow(row));
    }

    long bytes() {
        return store.getBufferedSize();
    }

    void finish() {
        consumer.flush();
        store.close();
    }
}
