package dev.lakeferry.source.internal.scan;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.ReadSpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.TypeUtil;

/**
 * Stops a read of changes when the table's name mapping gains or loses an alias. Imported files then read as other values,
 * with no commit that could be emitted for it.
 */
final class NameMappingCheck {
    private final ReadSpec read;
    private final Map<Integer, Set<String>> aliases = new HashMap<>();

    NameMappingCheck(ReadSpec read) {
        this.read = read;
    }

    void check(Table table) {
        if (read.mode() == ChangeMode.APPENDS) {
            return;
        }
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        NameMapping mapping = json == null ? NameMapping.of() : NameMappingParser.fromJson(json);
        for (int id : TypeUtil.indexById(read.output().asStruct()).keySet()) {
            MappedField mapped = mapping.find(id);
            Set<String> names = new HashSet<>(mapped == null ? Set.of() : mapped.names());
            // Iceberg adds each new name of a renamed column by itself.
            table.schemas().values().stream()
                    .map(schema -> schema.findField(id))
                    .filter(Objects::nonNull)
                    .forEach(field -> names.remove(field.name()));
            if (!aliases.computeIfAbsent(id, unused -> names).equals(names)) {
                throw new Refusal(
                        "Cannot go on reading %s: the name mapping of column '%s' has changed, so rows that were emitted may read differently now. Start without state."
                                .formatted(table.name(), read.output().findColumnName(id)));
            }
        }
    }
}
