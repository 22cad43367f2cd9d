package dev.lakeferry.source.internal.format;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/** One row of a {@link ColumnBatch}. It stays valid for as long as it is held, and keeps the batch's memory alive. */
final class ColumnRow implements RowData {
    private final ColumnValues[] columns;
    private final int row;
    private RowKind kind = RowKind.INSERT;

    ColumnRow(ColumnValues[] columns, int row) {
        this.columns = columns;
        this.row = row;
    }

    @Override
    public int getArity() {
        return columns.length;
    }

    @Override
    public RowKind getRowKind() {
        return kind;
    }

    @Override
    public void setRowKind(RowKind kind) {
        this.kind = kind;
    }

    @Override
    public boolean isNullAt(int pos) {
        return columns[pos].isNull(row);
    }

    @Override
    public boolean getBoolean(int pos) {
        return columns[pos].getBoolean(row);
    }

    @Override
    public byte getByte(int pos) {
        throw new ClassCastException("Iceberg has no TINYINT columns.");
    }

    @Override
    public short getShort(int pos) {
        throw new ClassCastException("Iceberg has no SMALLINT columns.");
    }

    @Override
    public int getInt(int pos) {
        return columns[pos].getInt(row);
    }

    @Override
    public long getLong(int pos) {
        return columns[pos].getLong(row);
    }

    @Override
    public float getFloat(int pos) {
        return columns[pos].getFloat(row);
    }

    @Override
    public double getDouble(int pos) {
        return columns[pos].getDouble(row);
    }

    @Override
    public StringData getString(int pos) {
        return columns[pos].getString(row);
    }

    @Override
    public DecimalData getDecimal(int pos, int precision, int scale) {
        return columns[pos].getDecimal(row, precision, scale);
    }

    @Override
    public TimestampData getTimestamp(int pos, int precision) {
        return columns[pos].getTimestamp(row);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int pos) {
        throw new ClassCastException("Iceberg has no RAW columns.");
    }

    /** A copy, since rows share a dictionary's or a constant's array. */
    @Override
    public byte[] getBinary(int pos) {
        return ((byte[]) columns[pos].getObject(row)).clone();
    }

    @Override
    public ArrayData getArray(int pos) {
        return (ArrayData) columns[pos].getObject(row);
    }

    @Override
    public MapData getMap(int pos) {
        return (MapData) columns[pos].getObject(row);
    }

    @Override
    public RowData getRow(int pos, int numFields) {
        return (RowData) columns[pos].getObject(row);
    }

    /** Flink 1.20 lacks the return type, which the JVM looks for only when this is called or reflected on. */
    @Override
    public Variant getVariant(int pos) {
        return (Variant) columns[pos].getObject(row);
    }
}
