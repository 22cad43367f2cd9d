package dev.lakeferry.sink.internal.table;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;

/** What the deprecated {@code PaimonTable.access()} returns. It keeps programs of the first release working. */
@Internal
public record TableAccess(dev.lakeferry.sink.engine.TableAccess table) implements Serializable {
    public boolean exists() throws IOException {
        return table.exists();
    }

    public OpenTable load() throws IOException {
        return new OpenTable(table.load());
    }

    public void create(Schema schema) throws IOException {
        table.create(schema);
    }

    public void alter(List<SchemaChange> changes) throws IOException {
        table.alter(changes);
    }
}
