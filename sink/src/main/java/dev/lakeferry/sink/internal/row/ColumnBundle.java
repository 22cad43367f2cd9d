package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.ColumnarRows;
import java.util.Iterator;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.BundleRecords;

/** A batch of the source's columns, which Paimon's writer passes on to our Parquet encoder. Any other taker gets rows. */
@Internal
public final class ColumnBundle implements BundleRecords {
    private final BatchEncoder encoder;
    private final ColumnarRows rows;

    ColumnBundle(BatchEncoder encoder, ColumnarRows rows) {
        this.encoder = encoder;
        this.rows = rows;
    }

    public int fieldCount() {
        return encoder.fieldCount();
    }

    /** The values of a field of the table. */
    public ColumnarRows.Column column(int field) {
        return rows.columns().get(encoder.sourceOf(field));
    }

    @Override
    public long rowCount() {
        return rows.size();
    }

    /** Each row is valid until the next. */
    @Override
    public Iterator<InternalRow> iterator() {
        return encoder.encode(rows);
    }
}
