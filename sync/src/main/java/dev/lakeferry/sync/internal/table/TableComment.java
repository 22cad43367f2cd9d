package dev.lakeferry.sync.internal.table;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/** Follows the source's comment. The last one is kept in the target's options, so that its owner's own stays until the next change. */
@Internal
public final class TableComment {
    static final String PROPERTY = "comment";
    private static final String FOLLOWED = "lakeferry.source-comment";

    private TableComment() {}

    static @Nullable String of(Table source) {
        return source.properties().get(PROPERTY);
    }

    static Map<String, String> toOptions(Table source) {
        String comment = of(source);
        return comment == null ? Map.of() : Map.of(FOLLOWED, comment);
    }

    /** Empty if the comment has not changed. */
    public static List<SchemaChange> changes(Table source, TableSchema target) {
        String comment = of(source);
        return Objects.equals(comment, target.options().get(FOLLOWED))
                ? List.of()
                : List.of(
                        SchemaChange.updateComment(comment),
                        comment == null
                                ? SchemaChange.removeOption(FOLLOWED)
                                : SchemaChange.setOption(FOLLOWED, comment));
    }
}
