package dev.lakeferry.source.internal.record;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.model.TimeMapping;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Types.StructType;
import org.jspecify.annotations.Nullable;

/** A read-only view of a Flink row with Iceberg's internal values, which is what its expressions work on. */
@Internal
public final class RowStruct implements StructLike {
    private final List<IcebergValueModel.Getter> getters;
    private @Nullable RowData row;

    public RowStruct(StructType struct, TimeMapping time) {
        this(IcebergValueModel.INTERNAL.getters(struct, time));
    }

    RowStruct(List<IcebergValueModel.Getter> getters) {
        this.getters = getters;
    }

    /** Points this view at another row, and returns it. */
    public RowStruct wrap(RowData row) {
        this.row = row;
        return this;
    }

    @Override
    public int size() {
        return getters.size();
    }

    @Override
    public <T> @Nullable T get(int pos, Class<T> javaClass) {
        return javaClass.cast(getters.get(pos).get(requireNonNull(row, "No row is wrapped")));
    }

    @Override
    public <T> void set(int pos, T value) {
        throw new UnsupportedOperationException("Cannot set a field through a view of a row.");
    }
}
