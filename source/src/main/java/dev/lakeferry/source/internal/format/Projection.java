package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.model.TimeMapping;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/**
 * What to read from a file.
 *
 * @param schema the columns under the table's names, perhaps a nested projection, perhaps none
 * @param nameMapping the field ids for files that have none
 * @param pruning an unbound, case-sensitive filter on {@code schema}, used only to skip row groups and stripes
 * @param onGuess is run for a file that has no field ids, if there is no name mapping either
 */
@Internal
public record Projection(
        Schema schema, @Nullable NameMapping nameMapping, TimeMapping time, Expression pruning, Runnable onGuess) {

    public Projection(Schema schema, @Nullable NameMapping nameMapping, TimeMapping time, Expression pruning) {
        this(schema, nameMapping, time, pruning, () -> {});
    }

    /** For a file without field ids: the name mapping or else, as in Iceberg's readers, the names of the columns. */
    NameMapping names() {
        if (nameMapping != null) {
            return nameMapping;
        }
        onGuess.run();
        return MappingUtil.create(schema);
    }
}
