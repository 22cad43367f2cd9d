package dev.lakeferry.sink.engine;

import dev.lakeferry.common.HadoopHooks;
import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.internal.paimon.OwnFactories;
import dev.lakeferry.sink.internal.paimon.PaimonRelease;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.CatalogOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaValidation;
import org.apache.paimon.schema.TableSchema;

/**
 * Finds, creates and alters one table. It holds only text, so it may travel in the job graph; as that text includes
 * credentials, it must stay out of state. Calls share a connection with the other open tables of the catalog, and every failure is free of secrets.
 */
@Internal
public abstract sealed class TableAccess implements Serializable permits FolderAccess, CatalogAccess {
    private static final long serialVersionUID = 1L;
    static final String S3_JAR = "an s3:// path and the jar org.apache.paimon:paimon-s3:1.4.2";
    private static final Set<String> NO_ATOMIC_RENAME =
            Set.of("s3", "s3a", "s3n", "s3p", "emr", "gs", "cos", "cosn", "obs", "wasb", "wasbs");

    static {
        // Every process makes or deserializes one of these before it uses Paimon.
        HadoopHooks.start();
        OwnFactories.install();
    }

    private final String name;

    @SuppressWarnings("serial") // Map.copyOf gives a serializable map.
    private final Map<String, String> options;

    TableAccess(String name, Map<String, String> options) {
        this.name = name;
        this.options = Map.copyOf(options);
    }

    public static TableAccess folder(String location, Map<String, String> fileOptions) {
        PaimonRelease.requireSupported();
        return new FolderAccess(location, fileOptions);
    }

    public static TableAccess catalog(Map<String, String> catalogOptions, String name) {
        PaimonRelease.requireSupported();
        return new CatalogAccess(catalogOptions, name);
    }

    public final boolean exists() throws IOException {
        return attempt("look for", this::doExists);
    }

    /** Opens the table at its latest schema. The caller closes it. */
    public final OpenTable load() throws IOException {
        return attempt("open", this::doLoad);
    }

    /** Creates the table, and its database. A table that the sink could not write is refused before it is made. */
    public final void create(Schema asked) throws IOException {
        Schema schema = TableSupport.withStableFolderNames(asked);
        TableSupport.check(name, schema);
        attempt("create", () -> {
            checkPlace();
            doCreate(schema);
            return schema;
        });
    }

    /** Refuses what {@link #create} would, were no table in the way. It writes nothing. */
    public final void checkCreatable(Schema asked) throws IOException {
        Schema schema = TableSupport.withStableFolderNames(asked);
        TableSupport.check(name, schema);
        attempt("create", () -> {
            SchemaValidation.validateTableSchema(TableSchema.create(0, schema));
            if (!doExists()) {
                checkPlace();
            }
            return schema;
        });
    }

    /** Renames the table by adding to its name, and returns it under the new one. */
    public final TableAccess moveAside(String suffix) throws IOException {
        return attempt("rename", () -> doMoveAside(suffix));
    }

    /** Applies all the changes as one new schema, or none. */
    public final void alter(List<SchemaChange> changes) throws IOException {
        attempt("alter", () -> {
            doAlter(changes);
            return changes;
        });
    }

    /** An error for a failed {@code action} on this table, such as "commit to", with secrets taken out. */
    public final IOException failure(String action, Exception cause) {
        Throwable clean = Secrets.hide(cause, options);
        return new IOException("Cannot %s Paimon table %s: %s".formatted(action, name, reason(clean)), clean);
    }

    /** The folder or {@code database.table}. */
    @Override
    public final String toString() {
        return name;
    }

    /** They may hold credentials. */
    public final Map<String, String> options() {
        return options;
    }

    /**
     * Paimon claims a snapshot id by a rename. Where that can replace a file, two committers can erase each other's
     * snapshot, so such a store is refused unless the user has turned the lock off by name.
     */
    final void requireAtomicRename(Path location) {
        String scheme = location.toUri().getScheme();
        boolean onlyWriter = !Options.fromMap(options)
                .getOptional(CatalogOptions.LOCK_ENABLED)
                .orElse(true);
        if (scheme != null && NO_ATOMIC_RENAME.contains(scheme.toLowerCase(Locale.ROOT)) && !onlyWriter) {
            throw new IllegalArgumentException(
                    "Cannot commit safely on %s, which has no atomic rename: two committers could erase each other's snapshot. Use a JDBC or REST catalog, or set lock.enabled=false if nothing else ever writes or compacts this table."
                            .formatted(scheme));
        }
    }

    static CatalogContext context(Options options) {
        CatalogContext context = CatalogContext.create(options);
        context.hadoopConf()
                .set(HadoopHooks.CLOSE_AT_EXIT, options.getString("hadoop." + HadoopHooks.CLOSE_AT_EXIT, "false"));
        return context;
    }

    abstract boolean doExists() throws Exception;

    abstract OpenTable doLoad() throws Exception;

    /** Refuses a place where no table can be made. */
    abstract void checkPlace() throws Exception;

    abstract void doCreate(Schema schema) throws Exception;

    abstract TableAccess doMoveAside(String suffix) throws Exception;

    abstract void doAlter(List<SchemaChange> changes) throws Exception;

    private <T> T attempt(String action, Callable<T> call) throws IOException {
        try {
            return call.call();
        } catch (NoClassDefFoundError e) {
            MissingJars.check(e, "Paimon table " + name, S3_JAR);
            throw e;
        } catch (Exception e) {
            IOException failure = failure(action, e);
            MissingJars.check(failure, "Paimon table " + name, S3_JAR);
            throw failure;
        }
    }

    /** Paimon wraps many failures in an exception that only repeats its cause. */
    private static String reason(Throwable failure) {
        Throwable cause = failure.getCause();
        String message = failure.getMessage();
        if (cause != null && (message == null || message.equals(cause.toString()))) {
            return reason(cause);
        }
        if (cause != null && message != null && message.startsWith("Failed to ")) {
            // Its catalogs say only what they were doing, and leave the wrong password or the refused connection to a
            // cause.
            return message + ": " + reason(cause).lines().findFirst().orElse("");
        }
        return message == null ? failure.toString() : message;
    }
}
