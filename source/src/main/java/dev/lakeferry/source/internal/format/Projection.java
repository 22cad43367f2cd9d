package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.source.internal.type.TimeMapping;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/**
 * What to read from a file.
 *
 * @param schema the columns, perhaps a nested projection, perhaps none
 * @param nameMapping the field ids for files that have none
 * @param pruning an unbound, case-sensitive filter on {@code schema}, used only to skip row groups and stripes
 */
@Internal
public record Projection(Schema schema, @Nullable NameMapping nameMapping, TimeMapping time, Expression pruning) {
    /** For a file without field ids. A guess by name or order would misread it after a rename or a drop. */
    NameMapping requireNameMapping() {
        if (nameMapping == null) {
            throw new Refusal("It has no field ids, and the table has no name mapping."
                    + " Set the table property 'schema.name-mapping.default'.");
        }
        return nameMapping;
    }
}
