package dev.lakeferry.source.internal.record;

import dev.lakeferry.common.SerializerType;
import dev.lakeferry.source.model.TimeMapping;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Turns Flink rows into iceberg-data's records, for {@code buildRecords()}. */
@Internal
public final class RecordConverter implements MapFunction<RowData, Record> {
    private static final long serialVersionUID = 1L;

    private final Schema schema;
    private transient @Nullable Function<RowData, Record> converter;

    public RecordConverter(Schema schema) {
        this.schema = schema;
    }

    /** The type of the records. It needs no Kryo. */
    public TypeInformation<Record> type() {
        return new SerializerType<>(Record.class, new RecordSerializer(schema.asStruct()));
    }

    @Override
    public Record map(RowData row) {
        if (converter == null) {
            converter = converter(schema, TimeMapping.MICROS);
        }
        return converter.apply(row);
    }

    /** Makes deep copies, equal to what {@code IcebergGenerics} returns. The function is not serializable. */
    public static Function<RowData, Record> converter(Schema schema, TimeMapping time) {
        UnaryOperator<Object> convert = IcebergValueModel.GENERIC.converter(schema.asStruct(), time);
        return row -> (Record) convert.apply(row);
    }
}
