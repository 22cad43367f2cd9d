package dev.lakeferry.sink.engine;

import java.io.Closeable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;

/** A loaded table and the connection behind it. Both hold credentials: keep them out of state. */
@Internal
public final class OpenTable implements Closeable {
    private final TableAccess access;
    private final FileStoreTable table;
    private final AutoCloseable connection;

    private OpenTable(TableAccess access, FileStoreTable table, AutoCloseable connection) {
        this.access = access;
        this.table = table;
        this.connection = connection;
    }

    /** A stored option such as {@code scan.snapshot-id} makes Paimon load a table at the schema of that time. */
    static OpenTable atLatestSchema(TableAccess access, FileStoreTable loaded, AutoCloseable connection) {
        boolean diverted = TableSupport.divertingReadOption(loaded.options()).isPresent();
        return new OpenTable(access, diverted ? loaded.copyWithLatestSchema() : loaded, connection);
    }

    /** The table, at the schema that was latest when it was loaded. */
    public FileStoreTable table() {
        return table;
    }

    /** The same table, branch and connection, at a schema and options that were read earlier. Close either one. */
    public OpenTable withSchema(TableSchema schema) {
        // Paimon keeps a loaded table's branch and folder among its options, and a schema file holds neither.
        Map<String, String> options = new HashMap<>(schema.options());
        for (String key : List.of(CoreOptions.BRANCH.key(), CoreOptions.PATH.key())) {
            options.compute(key, (unused, stored) -> table.options().get(key));
        }
        return new OpenTable(access, table.copy(schema.copy(options)), connection);
    }

    /** Refuses a table whose options ask for behaviour that the sink lacks, or whose commits could be lost. */
    public void requireWritable() {
        TableSupport.check(access.toString(), table.schema().toSchema());
        requireAtomicCommits();
    }

    /** Refuses a table on an object store that has neither a lock nor a catalog to order its commits. */
    public void requireAtomicCommits() {
        CatalogEnvironment catalog = table.catalogEnvironment();
        if (!catalog.supportsVersionManagement() && catalog.lockFactory() == null) {
            access.requireAtomicRename(table.location());
        }
    }

    /** Tells this table from any other, one made later under its name included. A move or a rename keeps it. */
    public String id() {
        String uuid = table.catalogEnvironment().uuid();
        if (uuid != null) {
            return uuid;
        }
        // The time inside the first schema: that of its file changes when the table is copied.
        SchemaManager schemas = table.schemaManager();
        return "created-"
                + schemas.schema(Collections.min(SchemaFiles.ids(table.fileIO(), schemas)))
                        .timeMillis();
    }

    /** It never throws, since Flink ends the whole TaskManager if a task fails to close. */
    @Override
    public void close() {
        IOUtils.closeQuietly(connection);
    }
}
