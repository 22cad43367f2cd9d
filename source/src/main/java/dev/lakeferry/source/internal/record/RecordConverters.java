package dev.lakeferry.source.internal.record;

import dev.lakeferry.source.model.TimeMapping;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/** Flink rows as iceberg-data's records. */
@Internal
public final class RecordConverters {
    private RecordConverters() {}

    /** Makes deep copies, equal to what {@code IcebergGenerics} returns. The function is not serializable. */
    public static Function<RowData, Record> converter(Schema schema, TimeMapping time) {
        UnaryOperator<Object> convert = IcebergValueModel.GENERIC.converter(schema.asStruct(), time);
        return row -> (Record) convert.apply(row);
    }
}
