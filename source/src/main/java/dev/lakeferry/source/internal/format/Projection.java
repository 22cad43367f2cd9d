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
 */
@Internal
public record Projection(Schema schema, @Nullable NameMapping nameMapping, TimeMapping time, Expression pruning) {
    /** For a file without field ids: the name mapping or else, as in Iceberg's readers, the names of the columns. */
    NameMapping names() {
        return nameMapping == null ? MappingUtil.create(schema) : nameMapping;
    }
}
